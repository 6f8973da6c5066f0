import { openSession } from '../../client/session.js';
import { enterTakeover } from '../../client/takeover/enter-takeover.js';
import { type ActiveTakeover, startTakeover } from '../../client/takeover/start-takeover.js';
import { UserError } from '../../domain/errors.js';
import { stripControlCharacters, toSingleLine } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags } from '../invocation.js';
import { color, exitInterrupted, printJson, printLines, printProgress } from '../output.js';

interface TakeoverFlags extends GlobalFlags {
  shell?: boolean;
}

function formatTakeover({ run, task, record, isReentered }: ActiveTakeover): string[] {
  const { id } = run.ticket;
  const otherIds = run.tasks.flatMap((other) => (other !== task && other.status !== 'done' ? other.id : []));
  return [
    `${isReentered ? 'You are back in' : 'You have taken over'} ${color.bold(task?.id ?? id)}: ${toSingleLine(task?.goal ?? run.ticket.title, 100)}`,
    `Worktree: ${stripControlCharacters(record.worktree.path)}`,
    ...(otherIds.length > 0 ? [color.dim(`Also paused: ${toSingleLine(otherIds.join(', '), 200)}.`)] : []),
    `Edit or commit there. \`forman resume ${id}\` hands it back.`,
  ];
}

export async function takeOverRun(flags: TakeoverFlags, id: string): Promise<void> {
  const context = await createCommandContext(flags);
  if (!flags.json && !(process.stdin.isTTY && process.stdout.isTTY))
    throw new UserError(
      'no_terminal',
      '`forman takeover` needs a terminal. With --json it only pauses the run and prints the path of its worktree.',
    );
  const session = openSession(context);
  // Aborting stops the set-up, which runs in a process group of its own.
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.once('SIGINT', interrupt);
  const takeover = await startTakeover(session, id, interruption.signal).catch((error: unknown) => {
    if (!interruption.signal.aborted) throw error;
    return null;
  });
  process.off('SIGINT', interrupt);
  if (!takeover || interruption.signal.aborted)
    exitInterrupted(
      'Interrupted. The run stays paused: `forman takeover` tries again, and `forman resume` continues it.',
    );

  const { run, task, record } = takeover;
  if (flags.json)
    return printJson({ ticket: run.ticket.id, task: task?.id ?? null, branch: run.branch, path: record.worktree.path });
  printLines(...formatTakeover(takeover));
  printProgress(await enterTakeover(session, takeover, { usesShell: flags.shell ?? false }));
}
