import type { PlanEvent, PlanPollResult } from '../../../../src/domain/plan/events.js';
import { reducePlan } from '../../../../src/domain/plan/reducer.js';
import { selectMemberStarts } from '../../../../src/domain/plan/schedule.js';
import { getMembers } from '../../../../src/domain/plan/selectors.js';
import { createPlanState, type MemberReport, type PlanState } from '../../../../src/domain/plan/state.js';
import { createTestPlan, type PlanTicketSpec } from '../../../support/plans.js';

const DEFAULT_REPORT = {
  revision: 0,
  costUsd: 0,
  paused: false,
  merged: false,
  publishedCommit: null,
  parentCommit: null,
};

/** Dispatches events to a plan's reducer in the order that its workflow does. */
export function createPlanDriver(specs: PlanTicketSpec[], concurrency = 2, overrides: Partial<PlanState> = {}) {
  const rules = { concurrency, budgetUsd: 100, waitAtGate: false, pollMs: 1 };
  const driver = {
    plan: { ...createPlanState({ key: 'k', repo: 'r', host: 'h', slug: 'shop', rules }), ...overrides },
    dispatch(event: PlanEvent) {
      driver.plan = reducePlan(driver.plan, event, 'now');
    },
    dispatchPollResult(result: Partial<PlanPollResult>) {
      driver.dispatch({
        kind: 'polled',
        result: { outline: null, rules, dayCap: null, errors: [], reports: [], ...result },
      });
    },
    editFiles(newSpecs: PlanTicketSpec[], budgetUsd: number | null = null) {
      const files = createTestPlan(newSpecs);
      const tickets = files.tickets.map((ticket) => ({ ...ticket, question: 'Which?', link: null }));
      driver.dispatchPollResult({ outline: { ...files, budgetUsd, filesDigest: 'digest', tickets } });
    },
    getMember: (id: string) => getMembers(driver.plan).find((member) => member.id === id),
    reportStage(id: string, stage: MemberReport['stage'], fields: Partial<MemberReport> = {}) {
      const key = String(driver.getMember(id)?.key);
      driver.dispatch({ kind: 'memberReported', report: { id, key, stage, branch: id, ...DEFAULT_REPORT, ...fields } });
      driver.dispatch({ kind: 'iterationStarted' });
    },
    sendAnswer(decision: string, text: string) {
      driver.dispatch({ kind: 'command', command: { kind: 'answer', decision, text } });
    },
    lastCommands: [] as PlanState['pendingCommands'],
    /** One iteration of the workflow, in which a milestone's branch is created at once. */
    runIteration() {
      const started: string[] = [];
      driver.dispatch({ kind: 'iterationStarted' });
      for (let starts = selectMemberStarts(driver.plan); starts.length > 0; starts = selectMemberStarts(driver.plan)) {
        for (const start of starts) {
          driver.dispatch({ kind: 'memberStarted', start });
          if (start.targetMilestone) started.push(start.id);
          else driver.reportStage(start.id, 'working');
        }
      }
      driver.dispatch({ kind: 'iterationEnded', error: null });
      driver.lastCommands = driver.plan.pendingCommands;
      driver.dispatch({ kind: 'memberCommandsSent' });
      return { started, commands: driver.lastCommands.map(({ kind, run }) => `${kind} ${run}`) };
    },
  };
  driver.editFiles(specs);
  return driver;
}
