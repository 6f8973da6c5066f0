import { expect, test } from '@jest/globals';
import { formatPlan } from '../../../src/cli/views/plan.js';
import { createMilestoneMember, createPlanState } from '../../../src/domain/plan/state.js';
import { toPlanView } from '../../../src/domain/plan/view.js';
import type { Run } from '../../../src/domain/run/state.js';
import { toRunView } from '../../../src/domain/run/view.js';
import { stripControlCharacters } from '../../../src/domain/text.js';
import { createPassingRun, NOW } from '../domain/review-report/fixtures.js';

function renderPlan(runFields: Partial<Run>): string {
  const rules = { concurrency: 1, budgetUsd: 10, waitAtGate: false, pollMs: 1000 };
  const milestone = { id: 'm1', title: 'Export', adds: '', doneWhen: [], explore: false };
  const view = toPlanView({
    slug: 'shop',
    plan: { slug: 'shop', title: 'Shop', budgetUsd: null, prd: '', milestones: [milestone], tickets: [] },
    state: {
      ...createPlanState({ key: 'k', repo: 'shop', host: 'h', slug: 'shop', rules }),
      milestones: [{ ...createMilestoneMember('m1', 'shop-m1'), key: 'k', stage: 'inReview' }],
    },
    validationErrors: [],
    defaultBudgetUsd: 10,
    findRunView: () => toRunView(createPassingRun({ phase: { kind: 'awaitingReview' }, ...runFields })),
  });
  return stripControlCharacters(formatPlan(view).join('\n'));
}

test("a milestone in review shows its run's verdict with the reasons, unless the run is paused", () => {
  expect(renderPlan({})).toContain('m1 Export  Ready for review');
  expect(renderPlan({ reviews: [] })).toMatch(/m1 Export {2}Needs attention.*\n {2}- No review ran\./);
  for (const fields of [{ reviews: [] }, { pause: { kind: 'paused', since: NOW } as const }])
    expect(renderPlan(fields)).not.toMatch(/ready/i);
});
