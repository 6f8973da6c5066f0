import type { ClientContext } from '../../client/context.js';
import { getPlanLocation, readPlanView, resolvePlanSlug } from '../../client/plans/plan-view.js';
import { callOperation } from '../../client/rpc/client.js';
import { createRequestId } from '../../client/rpc/request-id.js';
import { followPlan, readMemberRuns } from '../../client/watch/follow-plan.js';
import { UserError } from '../../domain/errors.js';
import { describeDeferral, getMembers, getPlanStatus, isPlanOpen } from '../../domain/plan/selectors.js';
import type { MemberStage, PlanState } from '../../domain/plan/state.js';
import type { PlanView } from '../../domain/plan/view.js';
import { describeRunStage } from '../../domain/run/view-text.js';
import { stripControlCharacters, toSingleLine } from '../../domain/text.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { EXIT_CODES, isTerminal, printProgress } from '../output.js';
import { printDeferral, printWaits, shouldStopFollowing } from '../views/follow-run.js';
import { formatMilestone, formatPlan, formatPlanHeadline, formatRequiredActions } from '../views/plan.js';
import { printReceipt } from '../views/receipt.js';
import { openScreen } from '../views/screen.js';

const STAGE_MESSAGES: Partial<Record<MemberStage, string>> = {
  working: 'started',
  pausedByPlan: 'paused',
  halted: 'needs you',
  done: 'is in',
};

const formatPlanSummary = (view: PlanView): string[] => [
  formatPlanHeadline(view),
  ...view.milestones.flatMap(formatMilestone),
  ...formatRequiredActions(view),
];

async function followPlanUntilSettled(
  flags: GlobalFlags,
  context: ClientContext,
  slug: string,
  cursor: StateCursor | null,
): Promise<void> {
  const location = getPlanLocation(context);
  const screen = await openScreen(
    `${slug} continues in the background. \`forman plan run ${slug}\` follows it again, and \`forman plan cancel ${slug}\` ends it.`,
  );
  const renderFrame = (): string[] => {
    const view = readPlanView(location, slug);
    const activeTickets = view.tickets.filter(({ status }) => status === 'in_progress' || status === 'blocked');
    return formatPlan(view.tickets.length > 15 ? { ...view, tickets: activeTickets, criticalPath: [] } : view);
  };
  const renderProgress = (plan: PlanState): boolean => {
    if (isTerminal) screen.draw(renderFrame);
    else {
      for (const { run, key, stage } of getMembers(plan))
        if (key && STAGE_MESSAGES[stage]) screen.printOnce(`${run} ${STAGE_MESSAGES[stage]}`);
      for (const state of readMemberRuns(context, plan, 'inReview'))
        screen.printIfChanged(describeRunStage(state), state.ticket);
      for (const { id, question } of plan.decisions)
        screen.printOnce(`${id} waits in the inbox: ${toSingleLine(question, 100)}`);
      printDeferral(screen, describeDeferral(plan));
    }
    const working = readMemberRuns(context, plan, 'working');
    for (const state of working) printWaits(screen, state);
    return (
      getPlanStatus(plan) !== 'in_progress' ||
      working.some((state) => shouldStopFollowing(state, performance.timeOrigin))
    );
  };
  const plan = await followPlan(context, { slug, cursor }, renderProgress).finally(() => {
    screen.draw(() => []);
    screen.close();
  });
  const status = getPlanStatus(plan);
  printResult(flags, { ...readPlanView(location, slug), status, receipt: cursor?.receipt }, formatPlanSummary);
  if (status === 'in_progress') printProgress('forman keeps trying in the background.');
  if (status !== 'in_review' && status !== 'done') process.exitCode = EXIT_CODES.halted;
}

async function confirmStart(flags: GlobalFlags, view: PlanView): Promise<boolean> {
  if (!process.stdin.isTTY || flags.json)
    throw new UserError('needs_yes', `Starting a plan needs confirmation. Run \`forman plan run ${view.slug} --yes\`.`);
  printProgress(formatPlan(view).join('\n'));
  const { askChoice } = await import('../prompts.js');
  const options = [
    { value: 'no', label: 'Not yet' },
    { value: 'yes', label: 'Run it' },
  ];
  return (await askChoice('Run this plan?', options)) === 'yes';
}

export async function runPlanCommand(
  flags: GlobalFlags & { yes?: boolean; detach?: boolean; budget?: number },
  requestedSlug: string | undefined,
): Promise<void> {
  const context = await createCommandContext(flags);
  const location = getPlanLocation(context);
  const view = readPlanView(location, resolvePlanSlug(location, requestedSlug));
  const { slug, status, actions } = view;
  // An invalid plan skips the confirmation, because starting it fails with its validation errors.
  const isUnstarted = status !== 'done' && actions.includes('run');
  if (isUnstarted && !flags.yes && !(await confirmStart(flags, readPlanView(location, slug, flags.budget))))
    return printProgress('Nothing was started.');
  const { url, cursor } = await callOperation(context, 'runPlan', {
    slug,
    requestId: createRequestId(),
    budgetUsd: flags.budget,
  });
  printProgress(`${isUnstarted ? 'Started' : 'Following'} the plan ${slug}${url ? `: ${url}` : ''}`);
  if (!flags.detach) return followPlanUntilSettled(flags, context, slug, cursor);
  await followPlan(context, { slug, cursor }, () => true);
  printResult(flags, readPlanView(location, slug), () => [
    `It is running in the background. \`forman plan run ${slug}\` follows it.`,
  ]);
}

export async function showAnsweredPlan(
  flags: GlobalFlags & { follow?: boolean },
  context: ClientContext,
  slug: string,
  cursor: StateCursor | null,
): Promise<void> {
  printReceipt(flags, cursor);
  if (flags.follow) return followPlanUntilSettled(flags, context, slug, cursor);
  await followPlan(context, { slug, cursor }, () => true);
  printResult(flags, { ...readPlanView(getPlanLocation(context), slug), receipt: cursor?.receipt }, () => [
    `\`forman plan run ${slug}\` follows the plan.`,
  ]);
}

export async function runCancelCommand(flags: GlobalFlags, requestedSlug: string | undefined): Promise<void> {
  const context = await createCommandContext(flags);
  const slug = resolvePlanSlug(getPlanLocation(context), requestedSlug);
  await callOperation(context, 'cancelPlan', { slug });
  await followPlan(context, { slug, cursor: null }, (plan) => !isPlanOpen(plan));
  printResult(flags, readPlanView(getPlanLocation(context), slug), (view) => [
    `${slug} is cancelled. Its branches and pull requests are kept.`,
    formatPlanHeadline(view),
  ]);
}

export async function runSyncCommand(
  flags: GlobalFlags & { project?: string },
  direction: 'push' | 'pull',
  requestedSlug: string | undefined,
): Promise<void> {
  const context = await createCommandContext(flags);
  const slug = resolvePlanSlug(getPlanLocation(context), requestedSlug);
  const result = await callOperation(context, 'syncPlan', { slug, direction, project: flags.project });
  printResult(flags, result, ({ tracker, changes, warnings }) =>
    [
      ...changes,
      ...warnings,
      ...(changes.length > 0 ? [] : [`Nothing to ${direction} between ${slug} and ${tracker}.`]),
    ].map(stripControlCharacters),
  );
}
