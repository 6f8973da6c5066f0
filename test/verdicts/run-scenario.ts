import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';
import { HAS_SANDBOX } from '../support/sandbox.js';
import type { AgentCall } from '../support/scripted-agent.js';
import type { TestEnvironment, TestEnvironmentOptions } from '../support/test-environment.js';
import { findMismatches, type Observation, observeRun } from './observation.js';
import { type Defect, type Judgment, judgeRevision } from './oracle.js';
import type { AgentAction, Change, Scenario, ScenarioContext } from './scenario.js';
import { runShellOrThrow } from './shell.js';

const POLL_SECONDS = 0.5;
/** How long a run that reports no pending work may stay unchanged before its state counts as final. */
const IDLE_TIMEOUT_MS = 20_000;
const SETTLE_TIMEOUT_MS = 100_000;
const MAX_OUTPUT_LENGTH = 2000;

/** The variables that locate toolchains, registries and certificates. The test environment has its own HOME. */
const INHERITED_VARIABLE =
  /^(PYENV_\w+|RUSTUP_\w+|GOROOT|(PIP|UV)_\w+|npm_config_registry|(https?|no)_proxy|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS)$/i;

export interface ChangeResult {
  ticketId: string;
  change: Change;
  observation: Observation;
  /** The oracle's finding for the final branch. */
  defect: Defect | null;
  /** Empty if forman and the oracle both gave the expected result. */
  mismatches: string[];
}

const getTicketId = (index: number): string => `T-${index + 1}`;

export function findMissingTool({ project }: Scenario): string | undefined {
  return project.tools.find((name) => !which.sync(name, { nothrow: true }));
}

export function getEnvironmentOptions(scenario: Scenario): TestEnvironmentOptions {
  return {
    github: scenario.hasCodeHost ?? true,
    files: scenario.project.files,
    tickets: scenario.changes.map(({ title, ticket }) => ({ title, labels: ['forman', 'quick'], ...ticket })),
    settings: { pollSeconds: POLL_SECONDS, review: { rounds: 1 }, ...scenario.settings },
  };
}

async function prepareEnvironment({ project }: Scenario, testEnv: TestEnvironment): Promise<void> {
  const rustupHome = join(homedir(), '.rustup');
  Object.assign(
    testEnv.env,
    existsSync(rustupHome) && { RUSTUP_HOME: rustupHome },
    Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLE.test(name))),
    { STATE_DIRECTORY: testEnv.outputDirectory },
  );
  if (!project.generate) return;
  await runShellOrThrow(project.generate.join(' && '), testEnv.root);
  testEnv.git('add', '--', '.', ':!.forman');
  testEnv.git('commit', '--quiet', '--message=Add generated files');
  testEnv.git('push', '--quiet', 'origin', 'main');
}

async function performActions(actions: AgentAction[], context: ScenarioContext, call: AgentCall): Promise<object> {
  for (const action of actions) {
    if (typeof action === 'function') await action(context, call);
    else if (typeof action === 'string') {
      const { code, stdout, stderr } = await call.runShell(action);
      if (code !== 0) throw new Error(`The agent's command "${action}" exited with ${code}:\n${stdout}\n${stderr}`);
    } else for (const [path, text] of Object.entries(action)) await call.write(path, text);
  }
  return { status: 'done', summary: 'The change is complete and the tests pass.' };
}

function registerAgentScripts({ changes }: Scenario, context: ScenarioContext): void {
  const { agent } = context.testEnv;
  const getChange = ({ ticket }: AgentCall): Change => {
    const change = changes.find((_, index) => getTicketId(index) === ticket.id);
    if (!change) throw new Error(`The scenario has no change for ticket ${ticket.id}.`);
    return change;
  };
  agent.on('build', (call) => performActions(getChange(call).build, context, call));
  agent.on('fix', (call) => performActions(getChange(call).fix ?? [], context, call));
  agent.on('resolve', (call) => {
    const { resolve } = getChange(call);
    if (resolve) return performActions(resolve, context, call);
    return { status: 'blocked', blocked_reason: 'The two versions contradict each other.' };
  });
  agent.on('review', (call) => ({ verdict: 'approve', ...getChange(call).review }));
}

function hasPendingWork({ status, reasons }: Observation): boolean {
  if (status === 'in_review') return reasons.some(({ code }) => ['base_moved', 'unverified_commits'].includes(code));
  return status === 'pulled' || status === 'in_progress';
}

/** Polls `observe` until the run is idle and matches `change.expected`, or until a timeout, and returns its last result. */
async function waitForFinalState(observe: () => Observation, { expected }: Change): Promise<Observation> {
  const deadline = Date.now() + SETTLE_TIMEOUT_MS;
  let lastActivity = { revision: -1, time: 0 };
  for (;;) {
    const observation = observe();
    const isPending = hasPendingWork(observation);
    if (!isPending && findMismatches(observation, expected).length === 0) return observation;
    if (isPending || observation.revision !== lastActivity.revision)
      lastActivity = { revision: observation.revision, time: Date.now() };
    if (Date.now() > Math.min(deadline, lastActivity.time + IDLE_TIMEOUT_MS)) return observation;
    await sleep(200);
  }
}

function compareJudgment(subject: string, { defect, output }: Judgment, expectedDefect: Defect | null): string[] {
  if (defect === expectedDefect) return [];
  const summary = `The oracle found ${defect ?? 'no defect'} in ${subject}, not ${expectedDefect ?? 'no defect'}.`;
  return [`${summary}\n${output.slice(-MAX_OUTPUT_LENGTH)}`.trim()];
}

async function assessChange(scenario: Scenario, context: ScenarioContext, change: Change): Promise<ChangeResult> {
  const { testEnv, purgedCommits } = context;
  const { expected } = change;
  const ticketId = getTicketId(scenario.changes.indexOf(change));
  const isConfined = HAS_SANDBOX && scenario.settings?.sandbox?.enabled !== false;
  const observation = await waitForFinalState(() => observeRun(testEnv, ticketId, isConfined), change);
  const { branch, subtasks } = testEnv.readState(ticketId);
  const judge = (repository: string, revision: string): Promise<Judgment> =>
    judgeRevision({
      ...scenario.project,
      ...change.oracle,
      remote: testEnv.remote,
      repository,
      revision,
      purgedCommits,
    });

  // A run that halts before publication has its branch only in the user's clone.
  const judgment = await judge(observation.isPublished ? testEnv.remote : testEnv.root, branch);
  const mismatches = [
    ...findMismatches(observation, expected),
    ...compareJudgment('the final branch', judgment, expected.defect),
  ];
  if (expected.repairedDefect) {
    const firstJudgment = await judge(testEnv.root, String(subtasks[0]?.commit));
    mismatches.push(...compareJudgment('the first commit', firstJudgment, expected.repairedDefect));
  }
  return { ticketId, change, observation, defect: judgment.defect, mismatches };
}

/** Runs `scenario` in `testEnv`, which must have been created with `getEnvironmentOptions(scenario)`. */
export async function runScenario(scenario: Scenario, testEnv: TestEnvironment): Promise<ChangeResult[]> {
  const throwAgentError = (): void => {
    if (testEnv.agent.errors.length > 0) throw testEnv.agent.errors[0];
  };
  const context: ScenarioContext = {
    testEnv,
    purgedCommits: [],
    async pull(...args) {
      const { code, output } = await testEnv.runCli('pull', ...args);
      throwAgentError();
      if (code !== 0 && code !== 1) throw new Error(`forman pull exited with ${code}:\n${output}`);
      return output;
    },
  };
  await prepareEnvironment(scenario, testEnv);
  registerAgentScripts(scenario, context);
  await (scenario.run ? scenario.run(context) : context.pull());

  const results: ChangeResult[] = [];
  for (const change of scenario.changes.filter(({ isPrerequisite }) => !isPrerequisite))
    results.push(await assessChange(scenario, context, change));
  throwAgentError();
  return results;
}

/** Describes the mismatches of `result`, with forman's own explanation. Returns an empty list if there are none. */
export function describeMismatches({ ticketId, mismatches, observation }: ChangeResult): string[] {
  if (mismatches.length === 0) return [];
  const { status, statusReason, reasons } = observation;
  return [
    ...mismatches,
    `${ticketId} is ${status}. ${statusReason?.slice(0, MAX_OUTPUT_LENGTH) ?? ''}`.trim(),
    ...reasons.map(({ code, message }) => `${code}: ${message}`),
  ];
}
