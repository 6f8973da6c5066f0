import { APPROVE, CANCEL, CLOSE_AS_DONE, PLAN_ANYWAY } from '../../decision/decision.js';
import type { Question } from '../../task/session-outcome.js';
import { createTasksFromPlan } from '../../task/task.js';
import { formatList } from '../../text.js';
import { addNote } from '../../versioned-state.js';
import { describeFinishedWork } from '../activity-inputs.js';
import type { PlanningEvent, PlanningOrigin } from '../events.js';
import {
  createPlanApproval,
  findApprovalDecision,
  getProposedTasks,
  isPlanningDecision,
  needsPlanApproval,
} from '../plan-approval.js';
import { formatPlanComment, formatProposal } from '../plan-text.js';
import type { PlanApproval, RunDraft } from '../state.js';
import { blockOnPlanning, createPlanningBlocker, getQuestionDeadline } from './blockers.js';
import { dropTasks } from './fixes.js';
import { addGuidance } from './guidance.js';
import { enqueueProgressComment } from './outbox.js';

/** Bounds the sessions of a planner that responds to each automatic answer with another question. */
const MAX_ANSWERS_BY_DEADLINE = 3;

export function requirePlanApproval(run: RunDraft): PlanApproval {
  run.planApproval ??= createPlanApproval();
  return run.planApproval;
}

/** The ticket was edited, or a revision was requested, after the session started. The step is then repeated. */
function isOutdated(run: RunDraft, { ticketRevision, sessionName }: PlanningOrigin): boolean {
  return (
    ticketRevision !== run.ticketRevision ||
    (sessionName !== undefined && sessionName === run.planApproval?.outdatedSession)
  );
}

function askForApproval(run: RunDraft, now: string): void {
  const question = formatProposal(run);
  blockOnPlanning(run, { kind: 'plan', question, options: [APPROVE, CANCEL], recommended: null }, now);
}

/** Removes the tasks of an unapproved plan. A skipped task stays, because the reviewer and the verdict need it. */
function discardProposedTasks(run: RunDraft): void {
  const proposedTasks = getProposedTasks(run);
  run.tasks = run.tasks.filter((task) => task.isSkipped || !proposedTasks.includes(task));
  for (const task of proposedTasks) task.dependsOn = [];
  // They have no commits or sessions, so the ids after the last skipped task are reused.
  run.counters.tasks -= proposedTasks.length - 1 - proposedTasks.findLastIndex(({ isSkipped }) => isSkipped);
}

function applyPlannedTasks(run: RunDraft, event: Extract<PlanningEvent, { kind: 'tasksPlanned' }>, now: string): void {
  discardProposedTasks(run);
  dropTasks(run, ({ role }) => role === 'build');
  const tasks = createTasksFromPlan(run.ticket.id, event.tasks, run.counters.tasks);
  run.tasks.push(...tasks);
  run.counters.tasks += tasks.length;
  if (needsPlanApproval(run)) {
    requirePlanApproval(run).proposedTaskIds = tasks.map(({ id }) => id);
    if (!isOutdated(run, event)) askForApproval(run, now);
    return;
  }
  run.phase = isOutdated(run, event) ? { kind: 'planning', supersededText: event.ticketText } : { kind: 'building' };
  enqueueProgressComment(run, formatPlanComment(tasks, event.isReplan));
}

function askPlannerQuestion(run: RunDraft, question: Question, now: string): void {
  const isAutomatic = run.answers.filter(({ byDeadline }) => byDeadline).length < MAX_ANSWERS_BY_DEADLINE;
  const deadline = isAutomatic ? getQuestionDeadline(run, question, now) : null;
  blockOnPlanning(run, { kind: 'question', ...question, deadline }, now);
}

function reportDecline(run: RunDraft, reason: string, now: string): void {
  // Closing the run would abandon the work on its branch, so this counts as an empty plan, and the reviewer judges it.
  if (describeFinishedWork(run).length > 0) {
    const { ticketRevision, ticket: ticketText } = run;
    addNote(run, `The planner added no sub-task: ${reason}`);
    return applyPlannedTasks(run, { kind: 'tasksPlanned', tasks: [], ticketRevision, ticketText, isReplan: true }, now);
  }
  const question = `The planner declined the ticket: ${reason}`;
  const options = [CLOSE_AS_DONE, PLAN_ANYWAY, CANCEL];
  blockOnPlanning(run, { kind: 'declined', question, options, recommended: null }, now);
}

export function applyPlanningResult(run: RunDraft, event: PlanningEvent, now: string): void {
  if (event.kind === 'tasksPlanned') return applyPlannedTasks(run, event, now);
  if (event.kind === 'splitProposed') requirePlanApproval(run).split = { tickets: event.tickets, isApproved: false };
  if (isOutdated(run, event)) return;
  switch (event.kind) {
    case 'splitProposed':
      return askForApproval(run, now);
    case 'asked':
      return askPlannerQuestion(run, event.question, now);
    case 'declined':
      return reportDecline(run, event.reason, now);
  }
}

function markPlanSessionOutdated(run: RunDraft): void {
  if (run.sessions.plan) requirePlanApproval(run).outdatedSession = run.sessions.plan.name;
}

/** Adds `text` to the input of the next plan. An open approval is withdrawn, and a planner's question stays open. */
export function requestPlanRevision(run: RunDraft, text: string): void {
  requirePlanApproval(run).revisionRequests.push(text);
  markPlanSessionOutdated(run);
  run.decisions = run.decisions.filter(({ kind }) => kind !== 'plan');
}

/** Follows a skip. An open approval is rewritten under the same id, and a revision in progress is repeated. */
export function updateProposal(run: RunDraft): void {
  if (getProposedTasks(run).length > 0) markPlanSessionOutdated(run);
  const decision = findApprovalDecision(run);
  if (!decision) return;
  decision.question = formatProposal(run);
  if (run.blocker.kind === 'planning') run.blocker = createPlanningBlocker(run, decision);
}

/** The only transition that lets a proposed plan be built. */
export function approvePlan(run: RunDraft): void {
  const { split, revisionRequests } = requirePlanApproval(run);
  // Without the requests, the reviewer would report each requested deviation from the ticket as a defect.
  if (revisionRequests.length > 0)
    addGuidance(run, `The approved plan includes these requested changes:\n${formatList(revisionRequests)}`);
  run.planApproval = { ...createPlanApproval(), ...(split && { split: { ...split, isApproved: true } }) };
  // A goal's branch is prepared again, because that step pushes it.
  run.phase = { kind: split ? 'preparing' : 'building' };
}

/** Discards what the planner said about the ticket's earlier text. Returns true if that closed a decision. */
export function invalidatePlanning(run: RunDraft): boolean {
  // A goal's plan has taken over its split once the goal is a milestone.
  if (run.planApproval?.split && !run.membership) run.planApproval.split.isApproved = false;
  const hadDecision = run.decisions.some(isPlanningDecision);
  if (hadDecision) run.decisions = run.decisions.filter((decision) => !isPlanningDecision(decision));
  return hadDecision;
}
