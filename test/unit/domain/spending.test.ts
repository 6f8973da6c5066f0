import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DAY_MS } from '../../../src/domain/spending/day.js';
import {
  compactSpending,
  type PublishedSpending,
  selectLatestReports,
  selectTimeZone,
  sumCosts,
  toHostSpending,
} from '../../../src/domain/spending/host-spending.js';
import { createLedgerParser, formatLedgerRow } from '../../../src/domain/spending/ledger.js';
import { describeHardLimit, toDaySpending, toSpendingView } from '../../../src/domain/spending/view.js';

const NOW = Date.parse('2026-03-10T14:00:00Z');
const BUDGET = { dayUsd: 10, ticketUsd: 5 };
const PROPERTY_OPTIONS = { seed: 1, numRuns: 100 };

function parseLedger(lines: string[]) {
  const parser = createLedgerParser('2026-03-10');
  for (const line of lines) parser.addLine(line);
  return parser.listEntries();
}

const createReport = (host: string, timeZone: string, costs: [string, number][]): PublishedSpending => ({
  ...toHostSpending(
    host,
    costs.map(([time, usd]) => ({ name: 'T-1', time: Date.parse(time), usd, estimated: false })),
  ),
  timeZone,
  publishedAt: NOW,
});

test('each session counts its final cost once, whichever journal writes a crash has lost', () => {
  const report = fc.record({ session: fc.nat(2), cents: fc.integer({ min: 1, max: 500 }), isJournaled: fc.boolean() });
  const property = fc.property(fc.array(report), (reports) => {
    const sessions = [0, 1, 2].map(() => ({ actualUsd: 0, journalUsd: 0 }));
    const lines = reports.map(({ session, cents, isJournaled }) => {
      const state = sessions[session];
      state.actualUsd += cents / 100;
      const usd = state.actualUsd - state.journalUsd;
      if (isJournaled) state.journalUsd = state.actualUsd;
      const row = { name: 'T-1', usd, estimated: false, time: NOW };
      return formatLedgerRow({ ...row, session: `key.${session}`, sessionUsd: state.actualUsd });
    });
    const expectedUsd = sessions.reduce((sum, { actualUsd }) => sum + actualUsd, 0);
    expect(sumCosts(parseLedger(lines)).usd).toBeCloseTo(expectedUsd);
    expect(sumCosts(parseLedger([...lines, ...lines])).usd).toBeCloseTo(expectedUsd);
  });
  fc.assert(property, PROPERTY_OPTIONS);
});

test('no line makes a total negative or infinite, or gives an invalid time', () => {
  const field = fc.oneof(fc.string(), fc.constantFrom('1', '-1', 'Infinity', 'NaN', '2026-13-45T00:00Z', 'estimated'));
  const line = fc.array(field, { maxLength: 7 }).map((fields) => fields.join('\t'));
  const property = fc.property(fc.array(line), (lines) =>
    parseLedger(lines).every(({ usd, time }) => usd > 0 && Number.isFinite(usd + time)),
  );
  fc.assert(property, PROPERTY_OPTIONS);
});

test('the cap pauses new work, and one ticket budget above it all sessions, until midnight or a higher cap', () => {
  const getDaySpending = (costs: number[], budget = BUDGET, now = NOW) => {
    const periods = costs.map((usd): [string, number] => ['2026-03-10T09:00Z', usd]);
    return toDaySpending({ ownHost: 'a', hosts: [createReport('a', 'UTC', periods)], timeZone: 'UTC' }, budget, now);
  };
  expect(getDaySpending([9.99])).toMatchObject({ left_usd: 0.01, paused: null });
  const atCap = getDaySpending(Array(100).fill(0.1));
  expect(atCap).toMatchObject({ left_usd: 0, paused: { scope: 'new_work', since: '2026-03-10T09:00:00.000Z' } });
  expect(describeHardLimit(atCap)).toBeNull();
  expect(describeHardLimit(getDaySpending([15]))).toMatch(/\$15\.00.*\$10\.00.*midnight.*raise budget\.dayUsd/);
  expect(getDaySpending([15], { ...BUDGET, dayUsd: 20 })).toMatchObject({ left_usd: 5, paused: null });
  const midnight = Date.parse('2026-03-11T00:00Z');
  expect(getDaySpending([15], BUDGET, midnight - 1).paused?.scope).toBe('all_sessions');
  expect(getDaySpending([15], BUDGET, midnight)).toMatchObject({ day: '2026-03-11', left_usd: 10, paused: null });
});

test('hosts in different time zones count the same day', () => {
  const reports = selectLatestReports(
    [
      createReport('b', 'America/Los_Angeles', [
        ['2026-03-09T18:00Z', 7],
        ['2026-03-09T18:15Z', 1],
      ]),
      createReport('a', 'Asia/Kathmandu', [['2026-03-10T13:00Z', 2]]),
      { ...createReport('a', 'UTC', []), publishedAt: NOW - 1 },
      { ...createReport('0', 'UTC', []), publishedAt: NOW - 31 * DAY_MS },
    ],
    NOW,
  );
  for (const ownHost of ['a', 'b', 'new'])
    expect(
      toDaySpending({ ownHost, hosts: reports, timeZone: selectTimeZone(reports, ownHost) }, BUDGET, NOW),
    ).toMatchObject({ time_zone: 'Asia/Kathmandu', today_usd: 3 });
  expect(selectTimeZone(reports.slice(0, 1), 'a')).toBeNull();
});

test('a published report is bounded in size, and gives the same totals as the ledger', () => {
  const entries = Array.from({ length: 2880 }, (_, index) => ({
    name: `T-${index % 700}`,
    time: NOW - index * 900_000,
    usd: 0.25,
    estimated: false,
  }));
  const spending = toHostSpending('a', entries);
  const compacted = compactSpending(spending, 'Asia/Tokyo', NOW);
  const [expected, actual] = [spending, compacted].map((host) =>
    toSpendingView({ ownHost: 'b', hosts: [host], timeZone: 'Asia/Tokyo' }, BUDGET, NOW),
  );
  expect(JSON.stringify(compacted).length).toBeLessThan(25_000);
  expect({ ...actual, tickets: sumCosts(actual.tickets) }).toEqual({ ...expected, tickets: expected.total });
});
