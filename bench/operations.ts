import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { isSettled } from '../src/domain/run/view.js';
import { listRepositoryDirectories } from '../src/engine/process/process-files.js';
import { writePlan } from '../test/support/plans.js';
import { CLI_PATH, type TestEnvironment } from '../test/support/test-environment.js';
import { waitUntil } from '../test/support/wait.js';
import { computeMedian, printRow, withBenchmarkContext } from './harness.js';

const SIZES = {
  small: { ticketCount: 10, runCount: 5, logLineCount: 100, planTicketCount: 5 },
  large: { ticketCount: 5000, runCount: 2000, logLineCount: 100_000, planTicketCount: 300 },
};
const ROUNDS = 5;

type Size = (typeof SIZES)['small'];
type Operation = [name: string, command: string[], tool?: [name: string, input: Record<string, unknown>]];

/**
 * The lifecycle of `ticket`, plus every other operation. Operations that start work are timed until the work starts.
 */
function listOperations(ticket: string, otherTicket: string): Operation[] {
  const noWait = { wait_seconds: 0 };
  return [
    ['push', ['push', '--yes', `About ${ticket}`], ['push', { prose: `About ${ticket}` }]],
    ['next', ['next'], ['next', {}]],
    ['pull', ['pull', '--ticket', ticket, '--detach'], ['pull', { ticket, ...noWait }]],
    ['status', ['status'], ['status', {}]],
    ['status ID', ['status', ticket], ['status', { ticket }]],
    ['inbox', ['inbox'], ['inbox', {}]],
    ['logs', ['logs', 'OLD-0'], ['logs', { ticket: 'OLD-0' }]],
    ['feedback', ['feedback', ticket, 'again', '--detach'], ['feedback', { ticket, text: 'again', ...noWait }]],
    ['pause', ['pause', ticket], ['pause', { ticket }]],
    ['resume', ['resume', ticket, '--detach'], ['resume', { ticket, ...noWait }]],
    ['answer', ['answer', ticket, 'more'], ['answer', { decision: ticket, text: 'more', ...noWait }]],
    ['cancel', ['cancel', ticket], ['cancel', { ticket }]],
    ['done', ['done', otherTicket], ['done', { ticket: otherTicket }]],
    ['watch --stop', ['watch', '--stop'], ['pick', { mode: 'stop' }]],
    ['plan show', ['plan', 'show', 'shop'], ['plans', { slug: 'shop' }]],
    ['plan validate', ['plan', 'validate', 'shop']],
    ['learn', ['learn']],
    ['doctor', ['doctor']],
    ['up', ['up']],
    ['ui', ['ui', '--json']],
    ['skills install', ['skills', 'install']],
    ['completion', ['completion', 'bash']],
  ];
}

/** The lifecycle of one plan. It is measured once because it is slow. */
const PLAN_LIFECYCLE_COMMANDS = [
  ['import', 'outline.md'],
  ['sync', 'push', 'outline'],
  ['run', 'shop', '--yes', '--detach'],
  ['cancel', 'shop'],
  ['archive', 'outline', '--force'],
];

/** Creates the tickets, runs, log and plan for `size`. Finished runs are copies of one real run's files. */
async function populateRepository(environment: TestEnvironment, size: Size): Promise<void> {
  const subtasks = [{ goal: '0' }, { goal: '0' }, { goal: '0', depends_on: [1, 2] }];
  for (let index = 0; index < size.ticketCount + 4 * ROUNDS; index++) {
    environment.write(`.forman/tickets/T-${index}.md`, `---\ntitle: Ticket ${index}\n---\nText.\n`);
    if (index <= 4 * ROUNDS)
      environment.write(join(environment.outputDirectory, 'plans', `T-${index}.json`), JSON.stringify({ subtasks }));
  }
  await environment.expectExit(0, 'pull', '--ticket', 'T-0');
  await environment.expectExit(0, 'done', 'T-0');
  for (const name of readdirSync(join(environment.root, '.forman', 'T-0')).filter((fileName) =>
    fileName.endsWith('.json'),
  )) {
    const text = environment.read(`.forman/T-0/${name}`);
    for (let index = 0; index < size.runCount; index++)
      environment.write(`.forman/OLD-${index}/${name}`, text.replaceAll('T-0', `OLD-${index}`));
  }
  const line = JSON.stringify({ at: new Date().toISOString(), source: 'OLD-0.01', text: 'Reading a file. '.repeat(6) });
  const [dir = ''] = listRepositoryDirectories(String(environment.env.FORMAN_HOME));
  environment.write(join(dir, 'logs', 'OLD-0.jsonl'), `${line}\n`.repeat(size.logLineCount));
  const planTickets = Array.from({ length: size.planTicketCount }, (_, index) => ({
    id: `p${index}`,
    milestone: `m${Math.floor(index / 20)}`,
    dependsOn: index % 20 > 2 ? [`p${index - 3}`] : [],
  }));
  writePlan(environment, planTickets);
  environment.write(
    'outline.md',
    `# Outline\n## Milestone 1\n${planTickets.map(({ id }) => `### Ticket ${id}\nText.\n`).join('')}`,
  );
}

/** Returns the median duration of each operation in milliseconds, keyed by "<name> cli" or "<name> mcp". */
function measureOperations(size: Size): Promise<Map<string, number>> {
  return withBenchmarkContext({ tracker: 'local' }, async ({ environment }) => {
    await populateRepository(environment, size);
    const times = new Map<string, number[]>();
    const recordDuration = async (key: string, action: () => Promise<unknown>): Promise<void> => {
      const startTime = performance.now();
      await action();
      times.set(key, [...(times.get(key) ?? []), performance.now() - startTime]);
    };
    const client = new Client({ name: 'bench', version: '1' });
    const server = { command: process.execPath, args: [CLI_PATH, 'mcp'], cwd: environment.root };
    await recordDuration('start mcp', () =>
      client.connect(new StdioClientTransport({ ...server, env: environment.env as never })),
    );
    const callTool = async (name: string, input: Record<string, unknown>): Promise<void> => {
      const { isError, content } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(`${name}: ${JSON.stringify(content)}`);
    };
    try {
      for (let round = 0; round < 2 * ROUNDS; round++) {
        const ticket = `T-${2 * round + 1}`;
        for (const [name, command, tool] of listOperations(ticket, `T-${2 * round + 2}`)) {
          if (round % 2 === 0) await recordDuration(`${name} cli`, () => environment.expectExit(0, ...command));
          else if (tool) await recordDuration(`${name} mcp`, () => callTool(...tool));
          await waitUntil(() => !environment.readState(ticket) || isSettled(environment.readState(ticket)));
        }
      }
      for (const args of PLAN_LIFECYCLE_COMMANDS)
        await recordDuration(`plan ${args[0]} cli`, () => environment.expectExit(0, 'plan', ...args));
      await waitUntil(() => !environment.readState('shop-m0') || environment.readState('shop-m0').phase === 'closed');
      await recordDuration('plan run mcp', () => callTool('plan_run', { slug: 'shop', wait_seconds: 0 }));
      await environment.expectExit(0, 'plan', 'cancel', 'shop');
    } finally {
      await client.close();
    }
    await recordDuration('gc cli', () => environment.expectExit(0, 'gc'));
    await recordDuration('down cli', () => environment.expectExit(0, 'down'));
    return new Map([...times].map(([key, values]) => [key, computeMedian(values)]));
  });
}

export async function benchOperations(): Promise<void> {
  const [small, large] = [await measureOperations(SIZES.small), await measureOperations(SIZES.large)];
  printRow('milliseconds', 'CLI small', 'CLI large', 'MCP small', 'MCP large');
  for (const name of new Set([...small.keys()].map((key) => key.slice(0, -4)))) {
    const cells = ['cli', 'mcp'].flatMap((frontEnd) => [small, large].map((times) => times.get(`${name} ${frontEnd}`)));
    printRow(name, ...cells.map((ms) => ms?.toFixed(0) ?? '-'));
  }
}
