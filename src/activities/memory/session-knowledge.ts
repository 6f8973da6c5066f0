import { readRunKnowledge, updateRunKnowledge } from '../../adapters/storage/run-knowledge.js';
import { sanitizeText } from '../../domain/memory/lesson.js';
import { findFeedbackRules, findTaskLesson } from '../../domain/memory/task-lessons.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { listOpenFeedback } from '../../domain/run/feedback.js';
import type { Task } from '../../domain/task/task.js';
import type { TaskKnowledge, TicketKnowledge } from '../../prompts/knowledge.js';
import type { WorkAnswer } from '../../prompts/work.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findOpenRun } from '../runtime/open-run.js';
import type { TaskInput } from '../types.js';
import { loadBlockerSummaries } from './load-blockers.js';
import { loadLessons } from './load-lessons.js';
import { recordLessons } from './record-lessons.js';

const MAX_STORED_PATHS = 30;
const MAX_COMMANDS = 6;
const MAX_COMMAND_LENGTH = 200;

/** Also records the rules in the run's feedback, so that they are kept however the session ends. */
export async function loadTicketKnowledge(context: ActivityContext, input: SessionInput): Promise<TicketKnowledge> {
  const [blockers, lessons] = await Promise.all([loadBlockerSummaries(context, input), loadLessons(context, input)]);
  const openRun = findOpenRun(context.worker, input.run);
  if (openRun) await recordLessons(context, input.run, findFeedbackRules(openRun));
  return { blockers, lessons };
}

export function loadTaskKnowledge(context: ActivityContext, { run, ticket, task }: TaskInput): TaskKnowledge {
  const { changedFiles = {}, commands = [] } = readRunKnowledge(context.worker.workspace, run);
  const finishedTasks = (findOpenRun(context.worker, run)?.tasks ?? []).filter(({ status }) => status === 'done');
  // A prompt lists only the last tasks, so those that `task` depends on go last.
  const getRank = ({ id }: Task): number => Number(task.dependsOn.includes(id));
  const plannedTasks = task.role === 'build' || ticket.type === 'quick' ? [] : finishedTasks;
  return {
    changedFiles: finishedTasks
      .toSorted((a, b) => getRank(a) - getRank(b))
      .flatMap(({ id, commit }) => (commit && changedFiles[id] ? { task: id, ...changedFiles[id] } : [])),
    commands,
    plannerNotes: plannedTasks.flatMap(({ id, role, notes }) => (role === 'build' && notes ? { task: id, notes } : [])),
  };
}

export function recordChangedFiles(
  { worker, redact }: ActivityContext,
  { run, task }: Pick<TaskInput, 'run' | 'task'>,
  paths: string[],
): void {
  const entry = { files: paths.slice(0, MAX_STORED_PATHS).map(redact), fileCount: paths.length };
  updateRunKnowledge(worker.workspace, run, ({ changedFiles }) => ({
    changedFiles: { ...changedFiles, [task.id]: entry },
  }));
}

/** Records what the session of `task` has learned. `commit` is the task's commit, if it made one. */
export async function recordTaskKnowledge(
  context: ActivityContext,
  { run, task }: TaskInput,
  answer: WorkAnswer | null,
  commit: string | null,
): Promise<void> {
  const newCommands = (answer?.commands ?? [])
    .map((command) => sanitizeText(command, context.redact))
    .filter(({ length }) => length > 0 && length <= MAX_COMMAND_LENGTH);
  if (newCommands.length > 0)
    updateRunKnowledge(context.worker.workspace, run, ({ commands = [] }) => ({
      commands: [...new Set([...commands, ...newCommands])].slice(-MAX_COMMANDS),
    }));
  // Feedback may have arrived during the session.
  const openRun = findOpenRun(context.worker, run);
  const liveFeedback =
    openRun && listOpenFeedback(openRun).findLast(({ taskId = task.id }) => taskId === task.id)?.text;
  const lesson = answer && findTaskLesson(task, answer, { hasCommit: commit !== null, liveFeedback });
  const candidates = [...(openRun ? findFeedbackRules(openRun) : []), ...(lesson ? [lesson] : [])];
  await recordLessons(context, run, candidates, answer?.wrongLessons);
}
