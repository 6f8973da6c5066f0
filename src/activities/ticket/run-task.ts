import { buildInitialTree } from '../../adapters/git/initial-tree.js';
import { getRunHead, getRunRefName, type RunRefs, readRunRefs } from '../../adapters/git/refs.js';
import { trackHookOutput } from '../../adapters/git/task-hook-output.js';
import { restoreWorktreeFiles } from '../../adapters/git/worktree.js';
import type { ShellResult } from '../../adapters/process/shell.js';
import { getSiblingTasks } from '../../domain/run/activity-inputs.js';
import {
  NO_CHANGE_REASON,
  type SessionOutcome,
  type SessionReport,
  type TaskResult,
} from '../../domain/task/session-outcome.js';
import type { Task } from '../../domain/task/task.js';
import { formatCodeBlock, joinParagraphs, shortenCommit, truncateMiddle } from '../../domain/text.js';
import type { Prompt } from '../../prompts/prompt.js';
import { buildWorkPrompt, type WorkAnswer, workAnswerFormat } from '../../prompts/work.js';
import { updateConversation } from '../agent-session/conversation.js';
import { queryAgent } from '../agent-session/query-agent.js';
import type { AttemptInput } from '../agent-session/retry.js';
import { type AgentSession, createLeaseRequest, withAgentSession } from '../agent-session/session.js';
import { loadTaskKnowledge, loadTicketKnowledge, recordTaskKnowledge } from '../memory/session-knowledge.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findOpenRun } from '../runtime/open-run.js';
import { type WorktreeLease, withWorktreeLease } from '../runtime/worktree-lease.js';
import type { TaskInput } from '../types.js';
import { commitTaskChanges, integrateTaskCommit } from './commit-task.js';
import { resolveRunChecks } from './resolve-run-checks.js';
import { readRunConventions } from './run-conventions.js';
import { USER_CHANGES_OUTCOME } from './take-back.js';
import { createFragmentRequest, getChangelogPromptInput } from './task-changelog.js';

const MAX_REASON_LENGTH = 4000;
const MAX_LISTED_CONFLICTS = 50;

function formatHookFailure(name: string, { output }: ShellResult): string {
  return joinParagraphs(`The ${name} hook failed.`, output && formatCodeBlock(output));
}

/** Returns the task with the reason of any failed attempt, and the siblings with any logs that were added since. */
function getCurrentPromptFields(
  { worker }: ActivityContext,
  { run, task, siblings, earlierAttempt }: AttemptInput<TaskInput>,
): Pick<TaskInput, 'task' | 'siblings'> {
  const openRun = findOpenRun(worker, run);
  return {
    task: earlierAttempt === null ? task : { ...task, reason: truncateMiddle(earlierAttempt, MAX_REASON_LENGTH) },
    siblings: openRun ? getSiblingTasks(openRun, task) : siblings,
  };
}

/** Returns the answer in the session's journal, if it has a valid one. */
function readAnswer({ journal }: AgentSession): WorkAnswer | null {
  const { agentOutcome } = journal.entry;
  const parsed = workAnswerFormat.parse(agentOutcome?.kind === 'answered' ? agentOutcome.answer : null);
  return 'value' in parsed ? parsed.value : null;
}

/** Runs the agent and, if it reports `done`, the hook `afterTask`. Only then is the result `answered`. */
async function completeTask(
  session: AgentSession,
  lease: WorktreeLease,
  task: Task,
  prompt: Prompt,
): Promise<SessionOutcome<TaskResult | { kind: 'answered'; value: WorkAnswer }>> {
  const answer = await queryAgent(session, lease, {
    prompt,
    format: workAnswerFormat,
    subtask: { id: task.id, goal: task.goal, files: task.files },
  });
  if (answer.kind !== 'answered') return answer;
  const { status, question, summary, assumptions } = answer.value;
  const reason = joinParagraphs(answer.value.reason, answer.denials);
  if (status === 'failed') {
    updateConversation(session, { status: 'failed' });
    return { kind: 'failed', reason };
  }
  if (status === 'blocked') return { kind: 'blocked', reason, question, summary, assumptions };

  const { afterTask } = session.context.config.settings.hooks;
  const result = afterTask && (await lease.runCommand(afterTask));
  return result && !result.passed ? { kind: 'failed', reason: formatHookFailure('afterTask', result) } : answer;
}

async function runTaskInWorktree(
  session: AgentSession,
  lease: WorktreeLease,
  input: AttemptInput<TaskInput>,
  refs: RunRefs,
  role: Task['role'],
): Promise<SessionOutcome<TaskResult>> {
  const { context, journal, log } = session;
  const { git, worker } = context;
  const { settings } = context.config;
  const { task, run } = input;
  const start = getRunHead(refs);

  const setupFailure = await lease.provision();
  // An agent cannot fix a set-up failure on the base. On a later commit, a sibling task may have caused it.
  if (setupFailure && start === refs.privateRefs.get('start'))
    return { kind: 'unavailable', reason: formatHookFailure(`setup (\`${setupFailure.command}\`)`, setupFailure) };

  // The user's own changes need an agent only after they have conflicted or failed to commit.
  if (task.userChanges === 'complete' && input.attempt === 1) journal.write({ agentOutcome: USER_CHANGES_OUTCOME });
  const initialTree = await buildInitialTree(git, task, refs);
  const { agentOutcome } = journal.entry;
  const previousAnswer = agentOutcome?.kind === 'answered' ? workAnswerFormat.parse(agentOutcome.answer) : null;
  if (
    initialTree &&
    !initialTree.isClean &&
    previousAnswer &&
    'value' in previousAnswer &&
    previousAnswer.value.status === 'done'
  ) {
    const { summary, assumptions } = previousAnswer.value;
    return { kind: 'conflict', files: initialTree.conflicts.slice(0, MAX_LISTED_CONFLICTS), summary, assumptions };
  }
  if (initialTree) await restoreWorktreeFiles(git, lease.worktree, initialTree.tree);
  const unsaved = { ref: getRunRefName(run, `work/${task.id}`), start };
  worker.pool.update(lease.worktree, { unsaved });

  const conventions = await readRunConventions(context, refs);
  const prompt = buildWorkPrompt({
    ...input,
    ...getCurrentPromptFields(context, input),
    ...(await loadTicketKnowledge(context, input)),
    taskKnowledge: loadTaskKnowledge(context, input),
    role,
    commitConvention: conventions.commit,
    changelog: getChangelogPromptInput(input, conventions),
    checks: await resolveRunChecks(context, refs),
    hasUncommittedWork: refs.privateRefs.has(`work/${task.id}`),
    conflicts: initialTree?.conflicts ?? [],
    setupFailure: setupFailure?.output ?? null,
  });
  const hookResult = settings.hooks.beforeTask && !agentOutcome && (await lease.runCommand(settings.hooks.beforeTask));
  const discardHookOutput = hookResult
    ? await trackHookOutput(git, lease.worktree, lease, { start, restoredTree: initialTree?.tree })
    : undefined;
  if (hookResult && !hookResult.passed) {
    await discardHookOutput?.();
    return { kind: 'unavailable', reason: formatHookFailure('beforeTask', hookResult) };
  }
  const answer = await completeTask(session, lease, task, prompt).finally(discardHookOutput);
  if (answer.kind !== 'answered') return answer;
  const { summary, assumptions } = answer.value;
  const commitResult = await commitTaskChanges(context, lease, {
    run,
    ticket: input.ticket,
    conventions,
    task,
    answer: answer.value,
    unsaved,
  });
  if (commitResult.kind !== 'committed') return commitResult;
  // The cancellation of a skipped task arrives only with a heartbeat.
  if (findOpenRun(worker, run)?.tasks.some(({ id, isSkipped }) => id === task.id && isSkipped))
    return { kind: 'interrupted' };
  const integration = await integrateTaskCommit(context, run, {
    task: task.id,
    start,
    taskCommit: commitResult.commit,
    fragmentRequest: createFragmentRequest(context, input, {
      conventions,
      refs,
      commitSubject: answer.value.commitSubject,
      paths: commitResult.paths,
    }),
  });
  if ('conflicts' in integration)
    return { kind: 'conflict', files: integration.conflicts.slice(0, MAX_LISTED_CONFLICTS), summary, assumptions };
  worker.pool.update(lease.worktree, { unsaved: null, reservedFor: null });
  updateConversation(session, { commit: commitResult.commit ?? start, isCommitted: true });
  log(integration.commit ? `committed ${shortenCommit(integration.commit)}` : 'changed nothing');
  // Only the first attempt fails for this: the work may already exist, and the reviewer is told that nothing changed.
  if (!integration.commit && task.files.length > 0 && input.attempt === 1 && !task.userChanges)
    return { kind: 'failed', reason: NO_CHANGE_REASON };
  return {
    kind: 'done',
    commit: integration.commit,
    seenFeedbackIds: journal.entry.seenFeedbackIds,
    summary,
    assumptions,
  };
}

/** Runs one agent session for `input.task`, from a clean worktree to a commit on the ticket's branch. */
export function runTask(context: ActivityContext, input: AttemptInput<TaskInput>): Promise<SessionReport<TaskResult>> {
  const { task, run } = input;
  const role = task.conflicts > 0 ? 'resolve' : task.role;
  return withAgentSession<TaskResult>(context, input, { role, source: task.id, task }, async (session) => {
    const refs = await context.worker.shareRead(`refs ${run.key}`, () => readRunRefs(context.git, run));
    const commit = refs.privateRefs.get(`done/${task.id}`);
    if (commit) {
      updateConversation(session, { isCommitted: true });
      const answer = readAnswer(session);
      await recordTaskKnowledge(context, input, answer, commit);
      const { summary = '', assumptions = [] } = answer ?? {};
      return { kind: 'done', commit, seenFeedbackIds: session.journal.entry.seenFeedbackIds, summary, assumptions };
    }
    const request = { ...createLeaseRequest(session, getRunHead(refs)), task: task.id };
    const outcome = await withWorktreeLease(context, request, (lease) =>
      runTaskInWorktree(session, lease, input, refs, role),
    );
    await recordTaskKnowledge(context, input, readAnswer(session), outcome.kind === 'done' ? outcome.commit : null);
    if (outcome.kind !== 'done') session.log('reason' in outcome ? `${outcome.kind}: ${outcome.reason}` : outcome.kind);
    return outcome;
  });
}
