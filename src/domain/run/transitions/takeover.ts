import { createTask } from '../../task/task.js';
import { formatCount } from '../../text.js';
import { addNote } from '../../versioned-state.js';
import type { RunDraft } from '../state.js';
import { type HandBack, selectTakeoverTask, type TakeoverCommand } from '../takeover.js';
import { findTaskById } from '../task-lookup.js';
import { addReworkTask } from './fixes.js';

function allocateTakeoverId(run: RunDraft): number {
  run.takeoverCount = (run.takeoverCount ?? 0) + 1;
  return run.takeoverCount;
}

/** Repeating the command keeps the takeover, unless it names another task. The caller pauses the run. */
export function startTakeover(run: RunDraft, command: TakeoverCommand, now: string): void {
  const namedTask = command.task ? findTaskById(run, command.task) : undefined;
  if (run.takeover && (!namedTask || namedTask.id === run.takeover.task)) {
    run.takeover.status = 'held';
    return;
  }
  const task = (namedTask ?? selectTakeoverTask(run))?.id ?? null;
  run.takeover = { id: allocateTakeoverId(run), status: 'held', task, path: command.path, since: now };
}

function describeHandBack({ commitCount, paths, pathCount }: HandBack): string {
  const overflowSuffix = pathCount > paths.length ? ` and ${pathCount - paths.length} more` : '';
  const sentences = [
    'The developer took this work over by hand, and has handed it back. Use only your working directory, not theirs.',
    pathCount > 0 ? `They changed ${paths.join(', ')}${overflowSuffix}.` : 'They changed no file.',
    commitCount > 0 && `They added ${formatCount(commitCount, 'commit')} to the branch.`,
    pathCount > 0 && 'Their changes are intended: read the files as they are now, and keep those changes.',
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Gives the user's uncommitted changes to their task, or else to a new task that only commits them. */
export function applyHandBack(run: RunDraft, handBack: HandBack): void {
  const { takeover } = run;
  if (takeover?.status === 'returning' && takeover.id === handBack.id) delete run.takeover;
  // The user took the run over again during the refresh, and gets a worktree with its result.
  else if (takeover?.id === handBack.id) takeover.id = allocateTakeoverId(run);

  if (handBack.otherRefs.length > 0)
    addNote(run, `Your stashes and other branches from the takeover are kept in ${handBack.otherRefs.join(', ')}.`);
  const task = run.tasks.find(({ id, status }) => id === handBack.task && status !== 'done');
  if (task) {
    task.guidance.push(describeHandBack(handBack));
    if (handBack.pathCount > 0) task.userChanges ??= 'partial';
  } else if (handBack.hasUncommittedChanges) {
    const brief = { goal: 'Apply the changes that the developer made by hand' };
    const guidance = [describeHandBack(handBack)];
    addReworkTask(run, { ...createTask(handBack.task, 'fix', brief), guidance, userChanges: 'complete' });
  }
}
