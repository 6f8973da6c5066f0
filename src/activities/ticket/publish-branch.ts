import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CodeHost } from '../../adapters/forge/code-host.js';
import {
  findRecordedBranch,
  getRunHead,
  isBranchMovedExternally,
  type RunRefs,
  readRunRefs,
  updateRunRefs,
} from '../../adapters/git/refs.js';
import { writeText } from '../../adapters/storage/files.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { getSessionsDirectory } from '../../adapters/storage/sessions.js';
import { ServiceError } from '../../domain/errors.js';
import { renderPullRequestReply } from '../../domain/review-report/markdown.js';
import { getBranchNameInput } from '../../domain/run/activity-inputs.js';
import { detectParentEvents, detectPullRequestEnd, type ExternalEvent } from '../../domain/run/external-events.js';
import { getRunIdentity, type RunIdentity } from '../../domain/run/identifiers.js';
import type { PullRequestRef } from '../../domain/run/pull-request.js';
import { getInspectedTarget } from '../../domain/run/recheck.js';
import { getPullRequest, getTargetBranch } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import type { BaseMoved, BranchMoved, PublishResult } from '../../domain/run/step-results.js';
import { toSingleLine } from '../../domain/text.js';
import { computeMergeOrder } from '../dispatcher/merge-order.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { catchOutage, loadBranchView } from '../runtime/branch-view.js';
import { withWorktreeLease } from '../runtime/worktree-lease.js';
import type { Outage } from '../types.js';
import { findDroppedAncestor } from './base-history.js';
import { fetchBaseTip } from './fetch-base.js';
import { explainTargetInFork } from './fork-stacking.js';
import { renameRefusedBranch } from './name-branch.js';
import { type PushResult, pushRunBranch } from './push-branch.js';
import { hasPendingRewording } from './reword-branch.js';
import { renderReport, withReportLock, writeReportFiles } from './write-report.js';

/**
 * Runs the `afterTicket` hook once per `commit`. The pull request already exists, so a failure is returned as a
 * warning.
 */
async function runAfterTicketHook(
  context: ActivityContext,
  run: RunIdentity,
  commit: string,
  url: string,
): Promise<string[]> {
  const command = context.config.settings.hooks.afterTicket;
  const marker = join(getSessionsDirectory(context.worker.workspace, run), `after-ticket.${commit}`);
  if (!command || existsSync(marker)) return [];
  const result = await withWorktreeLease(
    context,
    { run, commit, log: context.createLogger(run.ticket, 'publish') },
    async (lease) => {
      await lease.provision();
      return lease.runCommand(command, { variables: { FORMAN_PR_URL: url } });
    },
  );
  writeText(marker, '');
  return result.passed ? [] : [`The afterTicket hook failed: ${toSingleLine(result.output, 300)}`];
}

/**
 * Detects that the run's or its parent's pull request ended since the last poll. Publishing would then open a
 * duplicate, or target a merged branch.
 */
async function detectEndedPullRequest(
  { worker }: ActivityContext,
  codeHost: CodeHost,
  run: Run,
): Promise<ExternalEvent | null> {
  // Errors are ignored here, because the publish request reports them.
  const observePullRequest = async (candidate: Run | undefined) => {
    const pullRequest = candidate && getPullRequest(candidate);
    return pullRequest ? codeHost.getPullRequest(pullRequest.number).catch(() => undefined) : undefined;
  };
  const ownView = await observePullRequest(run);
  const endEvent = ownView && detectPullRequestEnd(run, ownView, run.parents.length > 0);
  if (endEvent) return endEvent;
  const [target] = run.parents;
  if (!target || run.membership) return null;
  const parent = worker.openRuns.get(target.ticket) ?? readSnapshot(worker.workspace, target.ticket) ?? undefined;
  const view = await observePullRequest(parent);
  if (view?.state !== 'merged') return null;
  const observation = { run: parent, view, known: undefined, tip: undefined };
  return detectParentEvents({ ...run, parents: [target] }, () => observation)[0] ?? null;
}

/** Returns why `refs` cannot be published yet, or null. The base may have moved since the checks. */
async function findOutdatedInput(
  context: ActivityContext,
  run: Run,
  refs: RunRefs,
): Promise<BranchMoved | BaseMoved | null> {
  const { base, membership } = run;
  if (hasPendingRewording(refs)) return { kind: 'branchMoved' };
  const commit = getRunHead(refs);
  const isVerifiedCommit = commit === run.inspection?.commit || commit === run.publishedCommit;
  const isRenamed = (findRecordedBranch(refs.privateRefs, run.branch) ?? run.branch) !== run.branch;
  if (!base || !isVerifiedCommit || isRenamed || isBranchMovedExternally(refs)) return { kind: 'branchMoved' };
  const targetMilestone = membership?.targetMilestone;
  const { branch, commit: tip } = await fetchBaseTip(context, { base, targetMilestone }, await loadBranchView(context));
  if (branch !== base.branch || (await findDroppedAncestor(context, { refs, base, tip })))
    return { kind: 'branchMoved' };
  // A milestone checks the merge of its tickets, and a stacked run follows its parent.
  const isExempt = targetMilestone || run.parents.length > 0 || run.recheck?.hasDelayedPublishing;
  return isExempt || tip === getInspectedTarget(run) ? null : { kind: 'baseMoved', commit: tip };
}

/** A refusal does not halt the run if `branchTemplate` already gives another name. The next refresh reports that name. */
async function pushOrRenameBranch(context: ActivityContext, run: Run, refs: RunRefs): Promise<PushResult> {
  const input = getBranchNameInput(run);
  try {
    return await pushRunBranch(context, input.run, refs, getRunHead(refs), { canReword: true });
  } catch (error) {
    if (!(error instanceof ServiceError) || error.errorKind !== 'refused') throw error;
    const [view, { privateRefs }] = await Promise.all([loadBranchView(context), readRunRefs(context.git, input.run)]);
    if ((await renameRefusedBranch(context, input, view, privateRefs)) === run.branch) throw error;
    return { kind: 'moved' };
  }
}

/** Creates or updates the pull request, replies to feedback, and writes the review report. */
async function publishReport(
  context: ActivityContext,
  codeHost: CodeHost | null,
  run: Run,
): Promise<PullRequestRef | null> {
  const rendered = await renderReport(context, run);
  const { report, ...content } = rendered;
  const draft = { head: run.branch, base: getTargetBranch(run).branch, ...content };
  const pullRequest = (await codeHost?.publishPullRequest(draft)) ?? null;
  const answeredTasks = run.tasks.filter((task) => run.tasksAwaitingReply.includes(task.id) && task.status === 'done');
  if (pullRequest && answeredTasks.length > 0) {
    const reply = renderPullRequestReply(report, answeredTasks);
    await codeHost?.postComment(pullRequest.number, reply, `${run.key}.${answeredTasks.at(-1)?.id}`);
  }
  writeReportFiles(context, run.ticket.id, rendered, pullRequest?.url ?? null);
  return pullRequest;
}

/** Pushes the verified commit, and publishes its pull request and review report. */
export function publishBranch(context: ActivityContext, run: Run): Promise<PublishResult | Outage> {
  const { git, worker, config } = context;
  const identity = getRunIdentity(run);
  return catchOutage(async (): Promise<PublishResult> => {
    const [refs, access] = await Promise.all([
      readRunRefs(git, identity),
      worker.getCodeHostAccess(git, config, identity),
    ]);
    const event = access.codeHost && (await detectEndedPullRequest(context, access.codeHost, run));
    if (event) return { kind: 'pullRequestEnded', event };
    const outdatedInput = await findOutdatedInput(context, run, refs);
    if (outdatedInput) return outdatedInput;
    const commit = getRunHead(refs);
    const pushResult = await pushOrRenameBranch(context, run, refs);
    if (pushResult.kind === 'moved') return { kind: 'branchMoved' };
    if (pushResult.kind === 'pushRejected') {
      if (pushResult.cause === 'behind') await updateRunRefs(git, identity, refs, { behind: commit });
      return pushResult;
    }
    const [mergeOrder, stackingReason] = await Promise.all([
      computeMergeOrder(context, run),
      access.codeHost && explainTargetInFork(context, run),
    ]);
    const unavailableReason = access.codeHost ? stackingReason : access.reason;
    const pullRequest = await withReportLock(context, run.ticket.id, () =>
      publishReport(context, unavailableReason ? null : access.codeHost, { ...run, mergeOrder }),
    );
    const warnings = await runAfterTicketHook(context, identity, commit, pullRequest?.url ?? '');
    return {
      kind: 'published',
      commit,
      pullRequest,
      mergeOrder,
      unavailableReason: unavailableReason && `${unavailableReason.replace(/\.$/, '')}.`,
      warnings,
    };
  });
}
