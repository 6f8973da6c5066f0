import { isDeepStrictEqual } from 'node:util';
import { expect } from '@jest/globals';
import fc from 'fast-check';
import { isSettled, type RunView } from '../../../src/domain/run/view.js';
import { startBoard } from '../../support/board.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { type AgentCall, createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { createBoardFrontEnd, createCliFrontEnd, createMcpFrontEnd, type Reading } from './front-ends.js';
import {
  applyAction,
  getExpectedStage,
  getExpectedVerdict,
  getTaskToSkip,
  isAsking,
  isEnded,
  listInvalidActions,
  listValidActions,
  OBSTACLES,
  type TicketModel,
} from './model.js';
import type { TrackerDriver } from './trackers.js';

/** Sums of these amounts are exact in binary and in cents. */
const [SESSION_USD, OVER_BUDGET_USD] = [0.25, 30];
const MAX_OPEN_TICKETS = 3;
const EXISTING_TEST = "import test from 'node:test';\ntest('adds', () => {});\n";
const COLUMN_BY_STAGE = {
  building: 'running',
  paused: 'blocked',
  blocked: 'blocked',
  in_review: 'review',
  done: 'done',
  cancelled: 'todo',
};
const VERDICT_COMMENT = /(is ready for review|needs attention|is a draft).*?\(commit (\w+)\).*?\$([\d.]+\d)/gs;

/** The board follows files, so it may lag. A lasting difference is reported with a diff. */
async function expectToSettle(readActual: () => unknown, expected: unknown, timeoutMs = 60_000) {
  await waitUntil(async () => isDeepStrictEqual(await readActual(), expected), timeoutMs).catch(() => {});
  expect(await readActual()).toEqual(expected);
}

/** Serialising removes undefined fields, and makes the prototypes equal. */
const toPlain = (value: unknown) => JSON.parse(JSON.stringify(value));

function summarizeReading({ runs, inbox, reviewQueue, spending }: Reading) {
  const summarizeRun = ({ stage, verdict, cost_usd, status_reason, next_step, actions, subtasks, fixes }: RunView) => {
    const skippedTask = subtasks?.find(({ skipped }) => skipped)?.id;
    return { stage, verdict, cost_usd, status_reason, next_step, actions, skippedTask, fixCount: fixes?.length };
  };
  return toPlain({
    runs: Object.fromEntries(Object.entries(runs).map(([id, view]) => [id, summarizeRun(view)])),
    decisions: [...inbox.decisions, ...inbox.fyi].map(({ id }) => id).sort(),
    reviewQueue: reviewQueue.entries.map(({ ticket, verdict, cost_usd }) => ({ ticket, verdict, cost_usd })),
    todayUsd: spending.today_usd,
    ledger: Object.fromEntries(spending.tickets.map(({ name, usd }) => [name, usd])),
  });
}

/**
 * Applies `stepCount` random actions, each through a random front end. After each, the CLI, the board, MCP, the tracker
 * and the pull request must agree with each other, with the model's state and verdict, and with the cost that the agent reported.
 */
export async function applyRandomActions(tracker: TrackerDriver, seed: number, stepCount: number) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: stepCount * 8 });
  const pickRandom = <Item>(items: readonly Item[]) => items[Number(numbers.pop()) % items.length];
  const testEnv = await useTestEnvironment({
    tracker: tracker.kind,
    github: true,
    files: { 'test/sum.test.js': EXISTING_TEST },
    settings: { checks: ['true'], concurrency: MAX_OPEN_TICKETS + 1, budget: { dayUsd: 10_000 } },
  });
  const tickets = new Map<string, TicketModel>();
  const costs = new Map<string, number>();
  const withCost = ({ ticket }: AgentCall, result: object, usd = SESSION_USD) => {
    costs.set(ticket.id, (costs.get(ticket.id) ?? 0) + usd);
    return { ...result, cost_usd: usd };
  };
  const countBuilds = (id: string) => testEnv.agent.getCalls('build').filter(({ ticket }) => ticket.id === id).length;
  testEnv.agent.on('plan', (call) => withCost(call, createPlanScript('a', 'b:1')(call)));
  testEnv.agent.on('review', (call) => withCost(call, { verdict: 'approve' }));
  testEnv.agent.on('fix', async (call) => withCost(call, await writeDeclaredFiles(call)));
  testEnv.agent.on('build', async (call) => {
    const { id, obstacle, verdict } = tickets.get(call.ticket.id) as TicketModel;
    const currentObstacle = countBuilds(id) === 1 ? obstacle : 'review';
    if (currentObstacle === 'building') return hangForever();
    if (currentObstacle === 'blocker') return withCost(call, { status: 'blocked', blocked_reason: 'No database.' });
    if (currentObstacle === 'question')
      return withCost(call, { status: 'blocked', question: { text: 'Which sign?', options: ['cancel', '-1', '1'] } });
    if (verdict === 'needs_attention') await call.runShell('rm test/sum.test.js');
    const usd = currentObstacle === 'budget' ? OVER_BUDGET_USD : SESSION_USD;
    return withCost(call, await writeDeclaredFiles(call), usd);
  });

  const obstacleOffset = pickRandom([...OBSTACLES.keys()]);
  function addTicket() {
    const id = tracker.addTicket(testEnv, tickets.size);
    const obstacle = OBSTACLES[(tickets.size + obstacleOffset) % OBSTACLES.length];
    const verdict = pickRandom(['ready', 'needs_attention'] as const);
    const needsApproval = tickets.size % 2 === 1;
    tickets.set(id, { id, obstacle, needsApproval, verdict, phase: 'new', isPaused: false, fixCount: 0 });
  }
  for (let index = 0; index < MAX_OPEN_TICKETS; index++) addTicket();
  const [board, mcp] = await Promise.all([startBoard(testEnv), connectMcpClient(testEnv.root, testEnv.env)]);
  const frontEnds = { cli: createCliFrontEnd(testEnv), board: createBoardFrontEnd(board), mcp: createMcpFrontEnd(mcp) };

  async function waitForRun(ticket: TicketModel, previousRevision: number) {
    const readProgress = () => {
      const view = testEnv.readState(ticket.id);
      const isIdle = view?.stage === 'building' ? countBuilds(ticket.id) > 0 && !view.unsent_writes : isSettled(view);
      return { stage: view.stage, isIdle, isNew: view.revision > previousRevision };
    };
    await waitUntil(() => testEnv.readState(ticket.id));
    await expectToSettle(readProgress, { stage: getExpectedStage(ticket), isIdle: true, isNew: true });
  }

  function expectTrackerAgrees(ticket: TicketModel, view: RunView | undefined) {
    const { state, comments } = tracker.readTicket(testEnv, ticket.id);
    const { todo, started, review, approved } = tracker.states;
    const stateByPhase = { new: todo, cancelled: todo, review, done: approved };
    // A pause leaves the ticket where it was, and an answer to a paused run starts nothing.
    const allowedStates = ticket.isPaused ? [started, review] : [stateByPhase[ticket.phase as 'new'] ?? started];
    expect(allowedStates).toContain(state);
    if (view?.stage !== 'in_review') return;
    const isReady = getExpectedVerdict(ticket) === 'ready';
    const [, verdict, commit, usd] = [...comments.matchAll(VERDICT_COMMENT)].at(-1) ?? [];
    expect(verdict).toBe(isReady ? 'is ready for review' : 'needs attention');
    // The comment is about the commit that it names. The pull request's body follows later commits.
    if (testEnv.remoteGit('rev-parse', view.branch).startsWith(commit)) expect(Number(usd)).toBe(view.cost_usd);
    const { body } = testEnv.github.listPulls().find(({ head }) => head === view.branch) ?? {};
    expect(body).toMatch(isReady ? 'Ready for review' : 'Needs attention');
    expect(body).toContain(`$${view.cost_usd.toFixed(2)} spent`);
  }

  async function expectAgreement() {
    const started = [...tickets.values()].filter(({ phase }) => phase !== 'new');
    const ids = started.map(({ id }) => id);
    const reading = await frontEnds.cli.read(ids);
    const summary = summarizeReading(reading);
    const inReview = started.filter((ticket) => getExpectedStage(ticket) === 'in_review');
    expect(Object.keys(summary.runs).sort()).toEqual(ids.toSorted());
    for (const ticket of started) {
      const { stage, cost_usd, actions, skippedTask, fixCount } = summary.runs[ticket.id];
      expect({ stage, cost_usd }).toEqual({ stage: getExpectedStage(ticket), cost_usd: costs.get(ticket.id) ?? 0 });
      expect([skippedTask, fixCount]).toEqual([ticket.skippedTask, ticket.fixCount]);
      if (['plan', 'revising', 'approved'].includes(ticket.phase)) expect(countBuilds(ticket.id)).toBe(0);
      const runActions = listValidActions(ticket).filter((name) => name !== 'answer' && name !== 'skip');
      expect(actions).toEqual(expect.arrayContaining(runActions));
      if (isEnded(ticket)) expect(actions).toEqual([]);
    }
    const queuedVerdicts = summary.reviewQueue.map(({ ticket, verdict }) => [ticket, verdict.level]);
    expect(queuedVerdicts.sort()).toEqual(inReview.map((ticket) => [ticket.id, getExpectedVerdict(ticket)]).sort());
    expect(summary.ledger).toEqual(Object.fromEntries(costs));
    expect(summary.todayUsd).toBe([...costs.values()].reduce((sum, usd) => sum + usd, 0));

    expect(summarizeReading(await frontEnds.mcp.read(ids))).toEqual(summary);
    await expectToSettle(async () => summarizeReading(await frontEnds.board.read(ids)), summary, 20_000);
    const readCards = async () =>
      (await board.getWorkspace()).cards
        .filter(({ id }) => ids.includes(id))
        .map(({ id, column, costUsd, flag }) => [id, column, costUsd, flag === 'ready' || flag === 'needs_attention'])
        .sort();
    const expectedCards = started.map((ticket) => {
      const column = COLUMN_BY_STAGE[getExpectedStage(ticket) as 'done'];
      return [ticket.id, column, costs.get(ticket.id) ?? 0, inReview.includes(ticket)];
    });
    await expectToSettle(readCards, expectedCards.sort(), 20_000);
    for (const ticket of tickets.values()) expectTrackerAgrees(ticket, reading.runs[ticket.id]);
  }

  const history: string[] = [];
  try {
    for (let step = 0; step < stepCount; step++) {
      const candidates = [...tickets.values()].flatMap((ticket) =>
        // Ending a run is made rarer, so that most runs take several actions first.
        listValidActions(ticket).flatMap((action) =>
          Array(action === 'cancel' ? 1 : 3).fill({ ticket, action, isValid: true }),
        ),
      );
      const refusals = [...tickets.values()].flatMap((ticket) =>
        listInvalidActions(ticket).map((action) => ({ ticket, action, isValid: false })),
      );
      const { ticket, action, isValid } = pickRandom(step % 7 === 6 && refusals.length > 0 ? refusals : candidates);
      const name = pickRandom(['cli', 'board', 'mcp'] as const);
      history.push(`${name} ${action} ${ticket.id} (${ticket.phase}${ticket.isPaused ? ', paused' : ''})`);

      const before = testEnv.readState(ticket.id);
      const decision = isAsking(ticket) ? before.decisions[0] : undefined;
      const answer = { decision: decision?.id ?? `${ticket.id}:1`, option: decision?.choices[0].id ?? '1' };
      const target = { ticket: ticket.id, planOnly: ticket.needsApproval, subtask: getTaskToSkip(ticket) };
      const request = { action, text: `Make change ${step}.`, ...target, ...answer };
      const error = await frontEnds[name].perform(request);
      if (isValid) {
        expect(error).toBeNull();
        const next = applyAction(ticket, action);
        tickets.set(ticket.id, next);
        await waitForRun(next, before?.revision ?? -1);
        if (isEnded(next)) {
          addTicket();
          await board.requestWorkspaceApi('listing', {});
        }
      } else expect(error).toEqual(expect.any(String));
      await expectAgreement();
    }
  } catch (error) {
    if (error instanceof Error) error.message = `Seed ${seed}, after:\n${history.join('\n')}\n\n${error.message}`;
    throw error;
  } finally {
    await mcp.client.close();
  }
  return history;
}
