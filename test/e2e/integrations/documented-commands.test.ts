import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'shell-quote';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

/** Returns the forman commands in the shell blocks and inline code of the Markdown files at `paths`. */
function extractCommands(...paths: string[]) {
  const text = paths.map((path) => readFileSync(path, 'utf8')).join('\n');
  const blocks = [...text.matchAll(/```sh\n(.*?)```/gs)].flatMap(([, block]) => block.split('\n'));
  const spans = [...text.matchAll(/`(forman [^`\n]+)`/g)].map(([, span]) => span);
  return new Set(
    [...blocks, ...spans].filter((line) => line.startsWith('forman ')).map((line) => line.replace(/\s+#.*/, '')),
  );
}

const parseArguments = (command: string) => parse(command).slice(1) as string[];

test("every command in the README works, in the README's order", async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'local',
    github: true,
    settings: { review: { enabled: false } },
  });
  testEnv.agent.on('draft', () => ({ tickets: [{ title: 'Remember the email', type: 'quick' }] }));
  // These need a Linear server or a browser, and have their own tests.
  const excludedCommands = ['forman init', 'forman board'];
  const commands = [...extractCommands('README.md')].filter((command) => !excludedCommands.includes(command));

  for (const command of commands) await testEnv.expectExit(0, ...parseArguments(command));

  expect(commands.length).toBeGreaterThan(8);
  expect(testEnv.readState()).toMatchObject({
    status: 'in_review',
    fixes: [{ goal: expect.stringContaining('mobile client') }],
  });
});

test('every command in the skills works, and prints JSON', async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'local',
    github: true,
    settings: { review: { enabled: false } },
  });
  const tickets = [
    {
      title: 'Export',
      description: 'As CSV.',
      type: 'quick',
      points: 1,
      milestone: 'm1',
      acceptance_criteria: ['It exports.'],
    },
  ];
  testEnv.agent.on('draft', () => ({ tickets }));
  testEnv.agent.on('interview', () => ({ prd: { title: 'Export', scope: ['CSV'] } }));
  testEnv.agent.on('architect', () => ({
    milestones: [{ id: 'm1', title: 'Export', adds: 'An export', done_when: ['It exports.'] }],
    tickets,
  }));
  testEnv.agent.on('critic', () => ({}));
  testEnv.agent.on('build', (call) =>
    call.ticket.id === 'T-1' && testEnv.agent.getCalls('build').length <= 2
      ? { status: 'blocked' }
      : writeDeclaredFiles(call),
  );
  const documented = extractCommands(...readdirSync('skills').map((name) => `skills/${name}/SKILL.md`));
  const values: Record<string, string> = {
    ID: 'T-1',
    SLUG: 'export',
    DECISION: 'T-1:1',
    OPTION: 'retry',
    NUMBER: '1',
    PATH: 'other.md',
    NAME: 'build',
    SUBTASK: 'T-2.02',
  };
  testEnv.write('other.md', '## Tickets\n\n- Import\n');
  const runCommands = async (...commands: string[]) => {
    for (const command of commands) {
      expect(documented.delete(command)).toBe(true);
      const { stdout } = await testEnv.expectExit(
        0,
        ...parseArguments(command).map((argument) => values[argument] ?? argument),
      );
      expect(JSON.parse(stdout)).not.toHaveProperty('error');
    }
  };

  await runCommands(
    "forman push 'PROSE' --dry-run --json",
    "forman push 'PROSE' --yes --json",
    'forman pull --ticket ID --detach --json',
  );
  await waitUntil(() => testEnv.readState().status === 'blocked');
  await runCommands('forman answer DECISION --option OPTION --json');
  values.DECISION = 'T-1:2';
  await waitUntil(() => testEnv.readState().decisions[0]?.id === values.DECISION);
  await runCommands("forman answer DECISION 'TEXT' --json");
  await waitUntil(() => testEnv.readState().status === 'in_review');
  await runCommands(
    'forman pause ID --json',
    "forman resume ID --note 'TEXT' --detach --json",
    "forman feedback ID 'TEXT' --detach --json",
  );
  testEnv.agent.on('plan', () => ({ subtasks: ['a', 'b'].map((name) => ({ goal: name, files: [name] })) }));
  testEnv.write('.forman/tickets/T-2.md', '# Import\n');
  await testEnv.expectExit(1, 'pull', 'T-2', '--plan-only');
  await runCommands('forman skip SUBTASK --json');
  values.DECISION = testEnv.readState('T-2').decisions[0].id;
  await runCommands('forman approve DECISION --detach --json');
  await runCommands("forman plan new 'IDEA' --slug SLUG --yes --json");
  const finalCommands = ['forman watch --stop --json', 'forman plan cancel SLUG --json'];
  await runCommands(...[...documented].filter((command) => !finalCommands.includes(command)));

  await waitUntil(() => testEnv.github.listPulls().length === 4 && testEnv.readState().fixes[0]?.status === 'done');
  await runCommands(...finalCommands);
});
