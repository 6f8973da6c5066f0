import { setTimeout as sleep } from 'node:timers/promises';
import { callOperation } from '../../client/rpc/client.js';
import { createRequestId } from '../../client/rpc/request-id.js';
import { readRegressionProof } from '../../client/runs/regression-proof.js';
import {
  installTemporal,
  type TemporaryWorkspace,
  withTemporaryWorkspace,
} from '../../client/setup/temporary-workspace.js';
import { UserError } from '../../domain/errors.js';
import { describeOutcomes } from '../../domain/review-report/proof.js';
import type { RunView } from '../../domain/run/view.js';
import { toSingleLine } from '../../domain/text.js';
import type { RegressionProof } from '../../domain/verification/evidence.js';
import { isProofCase } from '../../domain/verification/regression-proof.js';
import { type GlobalFlags, printResult } from '../invocation.js';
import { formatTable, indentText } from '../layout.js';
import { EXIT_CODES, exitInterrupted, isTerminal, printProgress } from '../output.js';
import { showRunProgress } from '../views/follow-run.js';
import { formatRunOutcome, formatRunVerdict } from '../views/run.js';
import { DEMO_BACKLOG } from './backlog.js';
import { SAMPLE_FILES, SAMPLE_TICKET } from './sample.js';

interface DemoFlags extends GlobalFlags {
  agent: 'scripted' | 'claude';
  keep?: boolean;
  board?: boolean;
  open: boolean;
}

const READING_DELAY_MS = 2000;

/** `stopped` rejects on a termination signal or a closed output stream. The process stays alive to clean up. */
function listenForInterrupt(): { signal: AbortSignal; stopped: Promise<never> } {
  const controller = new AbortController();
  const { signal } = controller;
  const abort = (): void => controller.abort();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, abort);
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error').on('error', abort);
  const stopped = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  stopped.catch(() => {});
  return { signal, stopped };
}

function formatProofCases(proof: RegressionProof | null): string[] {
  const rows = (proof?.cases ?? [])
    .filter(isProofCase)
    .map((testCase) => [
      `  ${toSingleLine(testCase.file)}`,
      toSingleLine(testCase.name ?? '', 60),
      describeOutcomes(testCase),
    ]);
  return formatTable(rows);
}

async function formatPublishedRun({ context, git }: TemporaryWorkspace, state: RunView): Promise<string[]> {
  return [
    ...formatRunVerdict(state),
    ...formatProofCases(readRegressionProof(context, state.ticket)),
    `${state.branch} was pushed to the sample's remote:`,
    indentText(await git(['log', '--reverse', '--format=%h %s', `main..origin/${state.branch}`])),
    'With a GitHub remote, this would be a pull request. Merging is for a person.',
  ];
}

/** Only waits are raced against `stopped`: an abandoned operation would restart the engine after the cleanup. */
async function runTerminalDemo(
  flags: DemoFlags,
  workspace: TemporaryWorkspace,
  stopped: Promise<never>,
): Promise<void> {
  const { context } = workspace;
  const waitUnlessStopped = <T>(promise: Promise<T>): Promise<T> => Promise.race([stopped, promise]);
  const ticket = SAMPLE_TICKET.identifier;
  const { run } = await callOperation(context, 'pullTicket', { interrupted: null, requestId: createRequestId() });
  if (!run) throw new UserError('demo', "The demo's ticket was not picked.");
  printProgress(`Started ${ticket}: ${run.url}\n`);
  let state = await waitUnlessStopped(showRunProgress(context, run, null));
  if (state.stage === 'blocked' && flags.agent === 'scripted') {
    const reasons = state.subtasks.flatMap(({ blocked_reason }) => blocked_reason ?? []);
    printProgress(`\n${ticket} is blocked and needs you: ${reasons.join(' ')}`);
    printProgress('Sending the `resume` signal, as `forman resume` or the Temporal UI would.');
    printProgress('Finished sub-tasks are not redone.\n');
    if (isTerminal) await waitUnlessStopped(sleep(READING_DELAY_MS));
    const since = Date.now();
    const resumed = await callOperation(context, 'sendRunCommand', {
      ticket,
      command: { kind: 'resume' },
      requestId: createRequestId(),
    });
    state = await waitUnlessStopped(showRunProgress(context, resumed, null, since));
  }
  const isInReview = state.stage === 'in_review';
  const lines = isInReview ? await formatPublishedRun(workspace, state) : formatRunOutcome(state);
  printResult(flags, state, () => ['', ...lines]);
  if (!isInReview) process.exitCode = EXIT_CODES.halted;
  if (!flags.keep) return;
  printProgress(`\nThe run is at ${run.url}\nThe repository is at ${context.workspace.root}`);
  printProgress('Ctrl-C stops the engine and deletes both.');
  await waitUnlessStopped(sleep(2 ** 31 - 1)).catch(() => {});
}

export async function runDemo(flags: DemoFlags): Promise<void> {
  const realAgent = flags.agent === 'claude';
  printProgress(
    `${flags.board ? 'Tickets' : 'One ticket'} in a sample repository, on real Temporal, with real git and tests.`,
  );
  printProgress(
    realAgent
      ? 'Claude writes the code, on your account, with a budget of $5 a ticket.'
      : 'The agent is a scripted program, not a model. `--agent claude` uses Claude.',
  );
  const { env } = process;
  await installTemporal(env, printProgress);
  const { signal, stopped } = listenForInterrupt();
  const workspaceOptions = { files: SAMPLE_FILES, tickets: flags.board ? DEMO_BACKLOG : [SAMPLE_TICKET], realAgent };
  const runScenario = flags.board ? (await import('./board.js')).runBoardDemo : runTerminalDemo;
  await withTemporaryWorkspace(workspaceOptions, { env, reportProgress: printProgress }, (workspace) =>
    runScenario(flags, workspace, stopped),
  ).catch((error: unknown) => {
    if (!signal.aborted) throw error;
    exitInterrupted('The demo was stopped, and its engine and files are gone.');
  });
}
