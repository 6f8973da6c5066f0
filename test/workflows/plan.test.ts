import { expect, test } from '@jest/globals';
import type { MemberStart } from '../../src/domain/plan/schedule.js';
import { AWAITING_TICKETS, createPlanState, getPlanWorkflowId, type PlanOutline } from '../../src/domain/plan/state.js';
import { getRunWorkflowId } from '../../src/domain/run/identifiers.js';
import { isAwaitingReview } from '../../src/domain/run/selectors.js';
import { getHostOptions } from '../../src/workflows/start-options.js';
import { waitUntil } from '../support/wait.js';
import { HOST, useWorkflowFixture } from './workflow-environment.js';

/** The protobuf enum value in a workflow history. */
const PARENT_CLOSE_POLICY_ABANDON = 2;
const SLUG = 'shop';
const RULES = { concurrency: 2, budgetUsd: 100, waitAtGate: false, pollMs: 3_600_000 };
const TICKET_DEFAULTS = {
  milestone: 'm1',
  needsPerson: false,
  priority: 'medium',
  status: 'todo',
  question: null,
  link: null,
} as const;
const OUTLINE: PlanOutline = {
  filesDigest: 'digest',
  title: 'A shop',
  budgetUsd: null,
  milestones: [{ id: 'm1', explore: false }],
  tickets: [
    { ...TICKET_DEFAULTS, id: '1', dependsOn: [], files: [] },
    { ...TICKET_DEFAULTS, id: '2', dependsOn: ['1'], files: [] },
  ],
};

test('a plan starts its members in dependency order, as child workflows that outlive it', async () => {
  const fixture = useWorkflowFixture();
  const createMemberRun = ({ id, run, key, targetMilestone, chainLength }: MemberStart) => ({
    ...fixture.createRun(run),
    key,
    tracker: 'plan' as const,
    membership: { slug: SLUG, id, targetMilestone, chainLength, ticketProgress: AWAITING_TICKETS },
  });
  fixture.setScript('pollPlan', ({ filesDigest }) => ({
    outline: filesDigest ? null : OUTLINE,
    rules: RULES,
    dayCap: null,
    errors: [],
    reports: [],
  }));
  fixture.setScript('prepareMemberRuns', ({ starts }) => ({
    kind: 'prepared',
    runs: starts.map(createMemberRun),
    existingKeys: [],
  }));
  fixture.setScript('mergeIntoMilestone', () => ({ kind: 'mergedIntoMilestone' }));

  const handle = await fixture.client.workflow.start('plan', {
    ...getHostOptions(HOST),
    workflowId: getPlanWorkflowId(HOST.repo, SLUG),
    args: [createPlanState({ ...HOST, key: 'key', slug: SLUG, rules: RULES })],
  });
  await waitUntil(() => fixture.states.some(isAwaitingReview));

  const { events } = await handle.fetchHistory();
  const children = events?.flatMap((event) => event.startChildWorkflowExecutionInitiatedEventAttributes ?? []);
  const workflowIds = ['shop-m1', 'shop-1', 'shop-2'].map((id) => getRunWorkflowId(HOST.repo, id));
  expect(children).toMatchObject(
    workflowIds.map((workflowId) => ({ workflowId, parentClosePolicy: PARENT_CLOSE_POLICY_ABANDON })),
  );
  expect(fixture.getCalls('mergeIntoMilestone').map(({ input }) => input.run.ticket)).toEqual(['shop-1', 'shop-2']);

  await handle.terminate();
  await fixture.client.workflow.getHandle(workflowIds[0]).signal('approve');
  expect(await fixture.client.workflow.getHandle(workflowIds[0]).result()).toMatchObject({ status: 'done' });
});
