import { closeSync } from 'node:fs';
import { isGitLocationVariable } from '../../adapters/git/git.js';
import { runInForeground } from '../../adapters/process/foreground.js';
import { tryAcquireLock, withLock } from '../../adapters/storage/file-lock.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import {
  getOperationLockPath,
  getTakeoverDirectory,
  getTerminalLockPath,
  readTakeoverRecord,
} from '../../adapters/storage/takeovers.js';
import { releaseTakeoverWorktree } from '../../adapters/takeover/release-worktree.js';
import { saveUncollectedWork } from '../../adapters/takeover/snapshot.js';
import { getErrorMessage, UserError } from '../../domain/errors.js';
import { isRunOpen } from '../../domain/run/selectors.js';
import type { ClientSession } from '../session.js';
import { type OpenConversation, openConversation } from './open-conversation.js';
import type { ActiveTakeover } from './start-takeover.js';

const POLL_INTERVAL_MS = 250;

type TakeoverStatus = 'held' | 'returning' | 'returned' | 'ended';

function readStatus({ workspace }: ClientSession, { record }: ActiveTakeover): TakeoverStatus {
  const run = readSnapshot(workspace, record.run.ticket);
  // The record is being restored, or the checkout has moved.
  if (!run) return 'held';
  if (run.key !== record.run.key || !isRunOpen(run)) return 'ended';
  return run.takeover?.status ?? 'returned';
}

/** Stops the program when the run continues, because the run's own agent then takes the conversation back. */
async function runAgentProgram(
  session: ClientSession,
  takeover: ActiveTakeover,
  program: OpenConversation,
): Promise<void> {
  const { agentName, isConfined, argv, env } = program;
  const confinement = isConfined ? 'Its commands run in the sandbox.' : 'The sandbox is disabled in your settings.';
  session.reportProgress(
    `Opening the conversation in ${agentName}. ${confinement} It loads no hooks, MCP servers or settings from the worktree. What you spend in it is not counted in the run's cost or budget.`,
  );
  const handBack = new AbortController();
  const timer = setInterval(() => readStatus(session, takeover) === 'held' || handBack.abort(), POLL_INTERVAL_MS);
  try {
    const code = await runInForeground({ argv, env, cwd: takeover.record.worktree.path, signal: handBack.signal });
    if (code && !handBack.signal.aborted)
      session.reportProgress(`${agentName} exited with status ${code}. \`--shell\` opens the worktree without it.`);
  } finally {
    clearInterval(timer);
    await program.close();
  }
}

async function runUserShell({ env, reportProgress }: ClientSession, { record }: ActiveTakeover): Promise<void> {
  const { run, worktree } = record;
  const shell = env.SHELL || '/bin/sh';
  reportProgress(
    'Opening your own shell. It is not confined, and an agent wrote files here: read a script before you run it. Git hooks are off. `exit` leaves.',
  );
  const variables = Object.entries(env).filter(([name]) => !isGitLocationVariable(name));
  const shellEnv = { ...Object.fromEntries(variables), PWD: worktree.path, FORMAN_TICKET: run.ticket };
  await runInForeground({ argv: [shell], env: shellEnv, cwd: worktree.path }).catch((error: unknown) => {
    throw new UserError(
      'bad_input',
      `The shell ${shell} cannot start (${getErrorMessage(error)}). Correct SHELL. ${run.ticket} stays taken over until \`forman resume ${run.ticket}\`.`,
    );
  });
}

/** Saves any changes that came too late for the run. Returns what the user must know or do next. */
async function leaveTakeover(session: ClientSession, takeover: ActiveTakeover): Promise<string> {
  const { workspace, git } = session;
  const { run } = takeover.record;
  const { ticket } = run;
  const status = readStatus(session, takeover);
  if (status === 'held')
    return `${ticket} is still taken over. \`forman resume ${ticket}\` hands it back with your changes, and \`forman takeover ${ticket}\` opens it again.`;
  if (status === 'ended')
    return `The run of ${ticket} has ended. ${(await releaseTakeoverWorktree(git, workspace, run)) ?? ''}`.trim();
  const late = await withLock(getOperationLockPath(workspace, run), async () => {
    const record = readTakeoverRecord(workspace, getTakeoverDirectory(workspace, run));
    // Until the hand-back has read the worktree, no change is late.
    return record && (status === 'returned' || record.isHandedBack) ? saveUncollectedWork(git, record) : null;
  });
  return late?.hasChanges
    ? `${ticket} was resumed before your last changes, so it does not have them. They are kept in ${late.refs[0]}. \`forman takeover ${ticket}\` restores them, and a resume then hands them back.`
    : `${ticket} was resumed. \`forman status ${ticket}\` shows how it continues.`;
}

/** Gives the terminal to the agent's interactive program or to the user's shell. Returns a closing message. */
export async function enterTakeover(
  session: ClientSession,
  takeover: ActiveTakeover,
  { usesShell }: { usesShell: boolean },
): Promise<string> {
  const directory = getTakeoverDirectory(session.workspace, takeover.record.run);
  const lock = tryAcquireLock(getTerminalLockPath(directory), { shared: true });
  try {
    const conversation = usesShell ? null : await openConversation(session, takeover);
    if (typeof conversation === 'string') session.reportProgress(conversation);
    if (conversation && typeof conversation === 'object') await runAgentProgram(session, takeover, conversation);
    else await runUserShell(session, takeover);
  } finally {
    if (lock !== null) closeSync(lock);
  }
  return leaveTakeover(session, takeover);
}
