import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseTokenUsage } from '../../../src/adapters/agent/token-usage.js';
import { withSessionCosts } from '../../../src/domain/run/session-costs.js';
import { toRunView } from '../../../src/domain/run/view.js';
import { runSchema } from '../../../src/domain/schemas/run.js';
import { NO_USAGE_COUNTS, type SessionUsage } from '../../../src/domain/spending/usage.js';
import { summarizeUsage, toUsageTable } from '../../../src/domain/spending/usage-text.js';
import { createCostRow, groupUsageByRole, sumRunUsage } from '../../../src/domain/spending/usage-view.js';
import { ROLES, type Role } from '../../../src/domain/task/role.js';
import { describeSessionFailure, truncateMessages } from '../../../src/domain/task/session-text.js';
import { formatUsd, roundUsd } from '../../../src/domain/text.js';
import { RunDriver } from './run/run-driver.js';

const TOKENS = { input: 1200, cache_write: 30, cache_read: 2_500_000, output: 400 };

const createUsage = (role: Role, counts: Partial<SessionUsage> = {}): SessionUsage => ({
  ...NO_USAGE_COUNTS,
  role,
  sessions: 1,
  ...counts,
});

function returnSession(driver: RunDriver, owner: string, kind: string, costUsd: number, usage?: SessionUsage) {
  const report = { outcome: { kind }, costUsd, usage, sessionId: null };
  return driver.dispatch({ kind: 'sessionStarted', owner }, { kind: 'sessionReturned', owner, report });
}

test('totals that arrive repeatedly, out of order and across a restart from the stored state count once', () => {
  const driver = new RunDriver().planTasks().startTasks();
  const { name } = driver.run.sessions['T-1.01'];
  const firstUsage = createUsage('build', { measuredSessions: 1, tokens: TOKENS });
  const costs = [{ name, usd: 1, estimated: false, usage: firstUsage }];
  const liveView = toRunView(withSessionCosts(driver.run, costs));
  expect(liveView).toMatchObject({ cost_usd: 1, usage: [{ role: 'build', sessions: 1, tokens: TOKENS, cost_usd: 1 }] });

  driver.sendExternalEvent({ kind: 'sessionCosts', costs });
  const recordedRun = driver.run;
  expect(driver.sendExternalEvent({ kind: 'sessionCosts', costs }).run).toBe(recordedRun);
  driver.run = runSchema.parse(JSON.parse(JSON.stringify(driver.run)));
  const totalUsage = { ...firstUsage, sessions: 2, continuedSessions: 1 };
  returnSession(driver, 'T-1.01', 'interrupted', 3, totalUsage).sendExternalEvent({ kind: 'sessionCosts', costs });
  returnSession(driver, 'T-1.01', 'done', 3, totalUsage);

  expect(driver.view.usage).toEqual([
    {
      role: 'build',
      sessions: 2,
      cold_sessions: 1,
      sessions_without_tokens: 1,
      tokens: TOKENS,
      tokens_estimated: false,
      cost_usd: 3,
      cost_estimated: false,
    },
  ]);
});

test("cost from an earlier release and a milestone's tickets have rows of their own, and unknown tokens are not 0", () => {
  const driver = new RunDriver().planTasks(undefined, 0.5).startTasks();
  returnSession(driver, 'T-1.01', 'done', 1, createUsage('build', { measuredSessions: 1, tokens: TOKENS }));
  returnSession(driver, 'review', 'done', 0.25, createUsage('review'));
  const view = toRunView(driver.run, { usd: 2, isEstimated: true });

  expect(toUsageTable(view.usage)).toEqual({
    headings: ['role', 'sessions', 'cold', 'input', 'cache write', 'cache read', 'output', 'cost'],
    rows: [
      ['build', '1', '1', '1.2k', '30', '2.5M', '400', '$1.00'],
      ['review', '1', '1', 'unknown', 'unknown', 'unknown', 'unknown', '$0.25'],
      ['its tickets', '', '', '', '', '', '', '~$2.00'],
      ['unknown role', '', '', '', '', '', '', '~$0.50'],
      ['total', '2', '2', '1.2k', '30', '2.5M', '400', '~$3.75'],
    ],
    note: 'The tokens of 1 session are unknown.',
  });
  expect(summarizeUsage(sumRunUsage([view, view]))).toBe(
    '4 sessions (4 cold); build $2.00, review $0.50, unknown role ~$1.00',
  );
  expect(toUsageTable(view.usage.slice(1, 2)).rows).toEqual([['review', '1', '1', 'unknown', '$0.25']]);
});

test('the costs by role add up to the total, in the view and as displayed', () => {
  const usd = fc.oneof(
    fc.double({ min: 0, max: 50, noNaN: true }),
    fc.nat(2000).map((count) => count / 200),
  );
  const property = fc.property(fc.array(fc.tuple(fc.constantFrom(...ROLES), usd)), usd, (costs, earlierUsd) => {
    const totalUsd = roundUsd(costs.reduce((sum, [, cost]) => sum + cost, earlierUsd));
    const rows = costs.map(([role, cost]) => createCostRow(role, cost, false));
    const usage = groupUsageByRole(rows, { cost_usd: totalUsd, cost_estimated: false });
    expect(roundUsd(usage.reduce((sum, row) => sum + row.cost_usd, 0))).toBe(totalUsd);

    const cells = toUsageTable(usage).rows.map((row) => row.at(-1) ?? '');
    const displayedUsd = cells.slice(0, usage.length).reduce((sum, cell) => sum + Number(cell.slice(1)), 0);
    expect(roundUsd(displayedUsd)).toBe(Number(cells.at(-1)?.slice(1) ?? 0));
    if (usage.every(({ cost_usd }) => cost_usd >= 0.01)) expect(cells.at(-1) ?? '$0.00').toBe(formatUsd(totalUsd));
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});

test.each([
  [
    { input_tokens: 5, output_tokens: 0, other: 1 },
    { input: 5, cache_write: 0, cache_read: 0, output: 0 },
  ],
  [
    { cache_read_input_tokens: 7, input_tokens: null },
    { input: 0, cache_write: 0, cache_read: 7, output: 0 },
  ],
  ...[undefined, {}, 'many', { tokens: 5 }, { input_tokens: -1 }, { input_tokens: '5' }, { input_tokens: 1e300 }].map(
    (usage): [unknown, null] => [usage, null],
  ),
])('the usage %j of an answer has the tokens %j', (usage, expected) => {
  expect(parseTokenUsage({ status: 'done', usage })).toEqual(expected);
});

test('truncateMessages stays within maxLength, and changes nothing that fits', () => {
  const property = fc.property(fc.array(fc.nat(500), { maxLength: 9 }), (lengths) => {
    const messages = lengths.map((length) => ({ at: '', kind: 'prompt' as const, text: 'x'.repeat(length) }));
    const truncated = truncateMessages(messages, 1000);
    expect(truncated.map(({ text }) => text).join('').length).toBeLessThanOrEqual(1000);
    if (lengths.reduce((sum, length) => sum + length, 0) <= 1000) expect(truncated).toEqual(messages);
  });
  fc.assert(property, { seed: 19 });
});

test('the log line of a failure keeps both ends of a long reason', () => {
  const line = describeSessionFailure('architect', `It exited: ${'trace\n'.repeat(400)}no disk`);
  expect(line).toMatch(/^architect session failed: It exited: trace.* no disk$/s);
  expect(line.length).toBeLessThanOrEqual(500);
});
