import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writePlan } from '../../test/support/plans.js';
import { createPromptCache } from '../../test/support/scripted-model/prompt-cache.js';
import { startScriptedModel } from '../../test/support/scripted-model/server.js';
import { CLI_PATH, createTestEnvironment, type TestEnvironment } from '../../test/support/test-environment.js';
import { printRow } from '../harness.js';
import { CHECKS, createLibraryFiles } from './library.js';
import { SCENARIOS, type Scenario } from './scenarios.js';
import { createScenarioScript } from './script.js';

const BASELINE_COMMIT = 'eb7dd90';
const MEASURES = {
  sessions: 'sessions',
  coldSessions: 'cold sessions',
  requests: 'requests',
  uncachedTokens: 'uncached input tokens',
  cachedTokens: 'cached input tokens',
};
type Counts = Record<keyof typeof MEASURES, number>;

/** Builds `BASELINE_COMMIT` once, and returns the path of its command. */
function buildBaseline(): string {
  const root = fileURLToPath(new URL('../..', import.meta.url));
  const cwd = join(root, 'node_modules', '.cache', `forman-${BASELINE_COMMIT}`);
  const cliPath = join(cwd, 'dist', 'forman.cjs');
  if (existsSync(cliPath)) return cliPath;
  mkdirSync(cwd, { recursive: true });
  const input = execFileSync('git', ['archive', BASELINE_COMMIT], { cwd: root, maxBuffer: 2 ** 28 });
  execFileSync('tar', ['-x'], { cwd, input });
  // Its `prepare` script builds it.
  execFileSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd, stdio: 'pipe' });
  return cliPath;
}

async function runScenario(environment: TestEnvironment, { tickets }: Scenario): Promise<void> {
  const [ticket] = tickets;
  if (ticket && tickets.length === 1) {
    const { title, description, isQuick } = ticket;
    const labels = ['forman', ...(isQuick ? ['quick'] : [])];
    environment.write(
      '.forman/linear-stub.json',
      JSON.stringify({ tickets: [{ identifier: 'T-1', title, description, labels }] }),
    );
    await environment.expectExit(0, 'pull');
    return;
  }
  writePlan(
    environment,
    tickets.map(({ title, description }, index) => ({
      id: String(index + 1),
      title,
      description,
      dependsOn: index > 0 ? [String(index)] : [],
    })),
  );
  await environment.expectExit(0, 'plan', 'run', '--yes');
}

/** Throws unless the published branch has the text of each file's last edit, so that no saving comes from lost work. */
function assertWorkPublished(environment: TestEnvironment, { name, tickets }: Scenario): void {
  const edits = tickets.flatMap(({ tasks, fix }) => [...tasks, ...(fix ? [fix] : [])]).flatMap((work) => work.edits);
  const pull = environment.github.listPulls().at(-1);
  for (const [path, newText] of new Map(edits.map((edit) => [edit.path, edit.newText])))
    if (!environment.remoteGit('show', `${pull?.head}:${path}`).includes(newText))
      throw new Error(`The pull request of "${name}" lacks the edit of ${path}.`);
}

/** Counts what the model server receives, so the figures do not depend on forman's own accounting. */
async function measureScenario(scenario: Scenario, cliPath: string): Promise<Counts> {
  const counts: Counts = { sessions: 0, coldSessions: 0, requests: 0, uncachedTokens: 0, cachedTokens: 0 };
  const [getReply, countInput] = [createScenarioScript(scenario), createPromptCache()];
  const model = await startScriptedModel((conversation) => {
    const usage = countInput(conversation.body);
    counts.requests++;
    counts.sessions += Number(conversation.turn === 0);
    counts.coldSessions += Number(conversation.turn === 0 && !conversation.isContinued);
    counts.uncachedTokens += usage.input_tokens + usage.cache_creation_input_tokens;
    counts.cachedTokens += usage.cache_read_input_tokens;
    return { ...getReply(conversation), usage: { ...usage, output_tokens: 100 } };
  });
  const environment = await createTestEnvironment({ cliPath, github: true, tickets: [], files: createLibraryFiles() });
  try {
    Object.assign(environment.env, model.env, { HOME: environment.env.HOME });
    environment.write(
      '.forman/config.json',
      JSON.stringify({ tracker: 'stub', agent: { kind: 'claude' }, checks: CHECKS }),
    );
    await runScenario(environment, scenario);
    assertWorkPublished(environment, scenario);
    return counts;
  } finally {
    await environment.close();
    await model.close();
  }
}

/** Runs each scenario through the real Claude Code program and a scripted model, on this build and on the baseline. */
export async function benchSessions(filter: string): Promise<void> {
  const baselineCliPath = buildBaseline();
  const rows: { name: string; before: Counts; after: Counts }[] = [];
  for (const scenario of SCENARIOS.filter(({ name }) => new RegExp(filter).test(name)))
    rows.push({
      name: scenario.name,
      before: await measureScenario(scenario, baselineCliPath),
      after: await measureScenario(scenario, CLI_PATH),
    });
  console.log('The model is scripted. Tokens are estimated from the text of the requests.');
  for (const [key, label] of Object.entries(MEASURES) as [keyof Counts, string][]) {
    const printCounts = (name: string, before: number, after: number): void =>
      printRow(name, String(before), String(after), `${Math.round((after / before - 1) * 100)}%`);
    const sumCounts = (side: 'before' | 'after'): number => rows.reduce((sum, row) => sum + row[side][key], 0);
    printRow(`\n${label}`, BASELINE_COMMIT, 'now', 'change');
    for (const { name, before, after } of rows) printCounts(name, before[key], after[key]);
    printCounts('total', sumCounts('before'), sumCounts('after'));
  }
}
