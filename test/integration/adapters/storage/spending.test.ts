import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { createSessionMeter } from '../../../../src/adapters/agent/run-metered-agent.js';
import { getCostToday, readSpendingView, resolveLedgerOwner } from '../../../../src/adapters/storage/spending.js';
import type { Workspace } from '../../../../src/adapters/storage/workspace.js';
import { getDay } from '../../../../src/domain/spending/day.js';
import { createTestWorkspace } from '../../../support/create-workspace.js';

const BUDGET = { dayUsd: 10, ticketUsd: 5 };
const directory = mkdtempSync(join(tmpdir(), 'forman-spending-'));
afterAll(() => rmSync(directory, { recursive: true, force: true }));

async function createClone(name: string, url: string) {
  const workspace = createTestWorkspace(join(directory, name), join(directory, 'home'));
  execFileSync('git', ['remote', 'add', 'origin', url], { cwd: workspace.root });
  await resolveLedgerOwner(workspace, { PATH: process.env.PATH });
  return workspace;
}

const createMeter = (workspace: Workspace, initialUsd = 0) =>
  createSessionMeter({
    workspace,
    name: 'T-1',
    session: 'key.1-plan',
    initialUsd,
    getRemainingUsd: () => 100,
    getDayBudget: () => BUDGET,
    onIncrease: () => {},
  });

test('reads files of version 1, and follows appends, unfinished lines and edits', async () => {
  const workspace = await createClone('old', 'https://example.invalid/old.git');
  const path = join(workspace.dir, 'spending', `${getDay(Date.now(), null)}.tsv`);
  mkdirSync(join(workspace.dir, 'spending'), { recursive: true });
  writeFileSync(join(workspace.dir, 'spending', '2020-01-02.tsv'), 'T-9\t40\n');
  writeFileSync(join(workspace.dir, 'spending', '2020-19-02.tsv'), 'T-9\t40\n');
  writeFileSync(path, '\uFEFFT-1\t1.5\r\n\r\npush\t0.5\testimated\r\nnot a row\n');
  expect(readSpendingView(workspace, BUDGET)).toMatchObject({
    today_usd: 2,
    estimated: true,
    days: [{ usd: 2 }, { name: '2020-01-02', usd: 40 }],
    tickets: [{ name: 'T-9' }, { name: 'T-1', estimated: false }, { name: 'push', label: 'Drafting tickets' }],
  });

  appendFileSync(path, 'T-2\t1');
  expect(getCostToday(workspace)).toBe(2);
  appendFileSync(path, '0\n');
  expect(getCostToday(workspace)).toBe(12);
  writeFileSync(path, 'T-1\t1\n'.repeat(30));
  expect(getCostToday(workspace)).toBe(30);
});

test('a restarted session counts only its increase, and clones of one repository share the limit', async () => {
  const first = await createClone('first', 'https://example.invalid/app.git');
  const second = await createClone('second', 'git@example.invalid:app');
  const unrelated = await createClone('unrelated', 'https://example.invalid/other.git');
  const meter = createMeter(first);
  for (const usd of [1, 4, 4, 3, Number.NaN, Number.POSITIVE_INFINITY]) meter.recordCost(usd);
  createMeter(first, 1).recordCost(9);
  expect([first, second, unrelated].map(getCostToday)).toEqual([9, 9, 0]);
  expect(meter.findHardLimit()).toBeNull();

  createMeter(second).recordCost(6);
  rmSync(second.root, { recursive: true });
  expect(meter.findHardLimit()).toContain('$15.00');
  expect(readSpendingView(first, BUDGET).hosts).toMatchObject([
    { today_usd: 9, is_this_host: true },
    { today_usd: 6, is_this_host: false },
  ]);
});
