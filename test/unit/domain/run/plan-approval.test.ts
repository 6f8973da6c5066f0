import { describe, expect, test } from '@jest/globals';
import { createPlanTicket } from '../../../../src/domain/plan/plan.js';
import { createSessionInput, getPlanRevision, getReviewContext } from '../../../../src/domain/run/activity-inputs.js';
import { type RunCommand, validateCommand } from '../../../../src/domain/run/commands.js';
import { selectNextStep } from '../../../../src/domain/run/next-step.js';
import { runSchema } from '../../../../src/domain/schemas/run.js';
import type { PlannerObjection } from '../../../../src/domain/task/session-outcome.js';
import { createPlannedTask, createPreparedBranch } from '../../../support/step-results.js';
import { createRunInReview, NOW, RunDriver } from './run-driver.js';

const PLAN = [
  createPlannedTask('Parse', { notes: 'Copy readRows.', definitionOfDone: ['CRLF is accepted'] }),
  createPlannedTask('Render', { dependsOn: [1] }),
];
const QUESTION = {
  kind: 'asked',
  question: { question: 'Which format?', options: ['CSV', 'TSV'], recommended: 'CSV' },
} as const;
const DECLINE = { kind: 'declined', reason: 'export.ts already does it.' } as const;
const EDIT = { kind: 'edited', text: { title: 'Edited', description: '' } } as const;

const createProposal = () => new RunDriver({ planApproval: true, questionSeconds: 60 }).planTasks(PLAN, 0.25);
const listDecisions = ({ run }: RunDriver) => run.decisions.map(({ id, kind }) => `${id} ${kind}`);
const sendComment = (driver: RunDriver, text: string, postedAt = NOW) =>
  driver.sendExternalEvent({ kind: 'command', id: `${driver.run.revision}`, text, postedAt });

function raiseObjection(objection: PlannerObjection, driver = new RunDriver({ questionSeconds: 60 })) {
  const { ticketRevision } = driver.run;
  return driver
    .startStep('plan')
    .finishSession('plan', 0)
    .dispatch({ ...objection, ticketRevision })
    .endStep();
}

describe('a plan that needs approval', () => {
  test('blocks the run, and is shown in full in its decision and in a comment', () => {
    const driver = createProposal();
    const { status, status_reason, decisions, actions } = driver.view;
    expect({ status, status_reason }).toEqual({
      status: 'blocked',
      status_reason: 'The plan of 2 sub-tasks awaits your approval.',
    });
    expect(decisions).toMatchObject([{ kind: 'plan', options: ['approve', 'cancel'], deadline: null }]);
    expect(actions).not.toContain('resume');
    for (const text of [decisions[0].question, driver.getComments().join()])
      for (const part of ['$0.25', 'Copy readRows.', 'Parse.txt', 'CRLF is accepted', 'Render (after T-1.01)'])
        expect(text).toContain(part);
    expect(runSchema.parse(driver.run)).toEqual(driver.run);
  });

  test.each<[string, (driver: RunDriver) => RunDriver]>([
    ['an answer', (driver) => driver.sendAnswer('t-1:1', ' APPROVE! ')],
    ['the signal', (driver) => driver.sendCommand({ kind: 'approve' })],
    ['a comment', (driver) => sendComment(driver, 'Approve')],
    ['a comment that names the decision', (driver) => sendComment(driver, 'approve T-1:1')],
  ])('is built after %s approves it', (_, approve) => {
    expect(approve(createProposal()).startTasks().run.tasks[0].status).toBe('in_progress');
  });

  test.each<RunCommand[]>([
    [{ kind: 'resume' }],
    [{ kind: 'resume', note: 'approve', budgetUsd: 90 }],
    [{ kind: 'resume', ifHalted: true }],
    [{ kind: 'pause' }, { kind: 'resume' }],
    [{ kind: 'skip', task: 'T-1.02' }],
  ])('still waits after %j', (...commands) => {
    const driver = createProposal().dispatch({ kind: 'deadlinePassed', decisionId: 'T-1:1' });
    for (const command of commands) driver.sendCommand(command);
    expect([listDecisions(driver), selectNextStep(driver.run), driver.view.stage]).toEqual([
      ['T-1:1 plan'],
      null,
      'blocked',
    ]);
  });

  test('is revised with every request, under a new decision and the same task ids', () => {
    const driver = createProposal().sendAnswer('T-1:1', 'approve, but use streams');
    expect(getPlanRevision(driver.run)?.previousPlan).toContain('Copy readRows.');
    driver.planTasks([createPlannedTask('Stream')]).sendCommand({ kind: 'feedback', text: 'No new dependency' });
    expect(getPlanRevision(driver.run)).toEqual({
      previousPlan: expect.stringMatching(/^### T-1.01: Stream/),
      requests: ['approve, but use streams', 'No new dependency'],
    });
    driver.planTasks([createPlannedTask('Pipe')]);
    expect(validateCommand(driver.run, { kind: 'answer', decision: 'T-1:1', text: 'approve' })?.code).toBe(
      'unknown_decision',
    );
    driver.sendAnswer('T-1:3', 'approve');
    expect(driver.run.tasks).toMatchObject([{ id: 'T-1.01', goal: 'Pipe' }]);
    expect(getReviewContext(driver.run).guidance.join()).toMatch(/use streams.*No new dependency/s);
    expect(getPlanRevision(driver.run)).toBeUndefined();
  });

  test('keeps a skip through a revision, for the reviewer and the verdict', () => {
    const driver = createProposal().sendCommand({ kind: 'skip', task: 'T-1.02' });
    expect(driver.view.halt?.reason).toBe('The plan of 1 sub-task awaits your approval.');
    for (const id of ['T-1:1', 'T-1:2']) driver.sendAnswer(id, 'Use streams').planTasks([createPlannedTask('Stream')]);
    driver.sendAnswer('T-1:3', 'approve').completeRound();
    expect(driver.view.subtasks).toMatchObject([
      { id: 'T-1.02', skipped: true, depends_on: [] },
      { id: 'T-1.03', goal: 'Stream' },
    ]);
    expect(getReviewContext(driver.run).guidance.join()).toContain('I skipped the sub-task T-1.02');
    expect(driver.view.verdict?.reasons[0].code).toBe('skipped_subtask');
  });

  test.each<RunCommand>([
    { kind: 'feedback', text: 'Use streams' },
    { kind: 'skip', task: 'T-1.02' },
  ])('is not offered after a $kind command during its session', (command) => {
    const driver = createProposal()
      .sendAnswer('T-1:1', 'Be brief')
      .startStep('plan')
      .dispatch({ kind: 'sessionStarted', owner: 'plan' });
    const sessionName = createSessionInput(driver.run, 'plan').session;
    const result = { tasks: PLAN, ticketRevision: 0, ticketText: driver.run.ticket, isReplan: false, sessionName };
    driver.sendCommand(command).finishSession('plan', 0);
    driver.dispatch({ kind: 'tasksPlanned', ...result }).endStep();
    expect(listDecisions(driver)).toEqual([]);
    expect(listDecisions(driver.planTasks())).toEqual(['T-1:2 plan']);
  });

  test('is not approved by a comment or a signal that preceded it', () => {
    const driver = sendComment(sendComment(createProposal(), 'Use streams'), 'approve').sendCommand({
      kind: 'approve',
    });
    sendComment(driver.planTasks(), 'approve', '2025-12-31T23:59:00.000Z');
    expect(listDecisions(driver)).toEqual(['T-1:2 plan']);
    expect(driver.getComments().at(-1)).toContain('older than the current plan');
    expect(driver.run.guidance).toEqual([]);
  });

  test('is not approved by a comment on the pull request', () => {
    const driver = createProposal()
      .sendAnswer('T-1:1', 'approve')
      .buildTasks()
      .completeRound()
      .sendExternalEvent(EDIT)
      .planTasks();
    expect(listDecisions(driver.sendPullRequestComment('approve'))).toEqual(['T-1:3 plan']);
  });

  test('is replaced after an edit of the ticket, even if the setting is off by then', () => {
    const driver = createProposal();
    driver.sendExternalEvent({ kind: 'settings', policy: new RunDriver().run.policy }).sendExternalEvent(EDIT);
    expect([listDecisions(driver), driver.view.stage]).toEqual([[], 'planning']);
    expect(listDecisions(driver.planTasks())).toEqual(['T-1:2 plan']);
  });

  test('is never built if the run is marked done', () => {
    const { run } = createProposal().sendCommand({ kind: 'approve', endsRun: true });
    expect(run.lifecycle).toMatchObject({ kind: 'closing', outcome: { status: 'done' } });
  });

  test('can be requested for an open run only before its build', () => {
    const command = { kind: 'resume', ifHalted: true, planOnly: true } as const;
    expect(listDecisions(new RunDriver().sendCommand(command).planTasks())).toEqual(['T-1:1 plan']);
    for (const { run } of [new RunDriver().planTasks(), createRunInReview()])
      expect(validateCommand(run, command)?.message).toContain('already started building');
  });

  test('is a split for a goal, and an edit withdraws its approval until the tickets are filed', () => {
    const driver = new RunDriver({ planApproval: true });
    driver.run = { ...driver.run, ticket: { ...driver.run.ticket, type: 'goal' } };
    const tickets = [createPlanTicket({ id: '1', title: 'Store', milestone: 'goal' })];
    driver.runStep('splitGoal', { kind: 'splitProposed', tickets, ticketRevision: 0 });
    expect(driver.run.decisions[0].question).toContain('### 1: Store');
    expect(runSchema.parse(driver.run)).toEqual(driver.run);
    driver.sendAnswer('T-1:1', 'approve').runStep('prepare', createPreparedBranch(driver.run.branch));
    expect(driver.run.planApproval?.split).toEqual({ tickets, isApproved: true });
    expect(driver.sendExternalEvent(EDIT).run.planApproval?.split?.isApproved).toBe(false);
  });
});

describe('a planner’s question', () => {
  test('is answered for the planner, the builders and the reviewer', () => {
    const driver = raiseObjection(QUESTION).sendCommand({ kind: 'resume', failedOnly: true });
    expect(driver.view).toMatchObject({ status: 'blocked', decisions: [{ kind: 'question', recommended: 'CSV' }] });
    driver.sendAnswer('T-1:1', 'TSV').planTasks().startTasks();
    const expectedGuidance = ['The planner asked: Which format?\nThe answer: TSV'];
    expect(createSessionInput(driver.run, 'T-1.01').guidance).toEqual(expectedGuidance);
    expect(getReviewContext(driver.run).guidance).toEqual(expectedGuidance);
  });

  test('takes its recommendation at the deadline, at most three times', () => {
    const driver = raiseObjection(QUESTION);
    for (const number of [1, 2, 3])
      raiseObjection(QUESTION, driver.dispatch({ kind: 'deadlinePassed', decisionId: `T-1:${number}` }));
    expect(driver.run.decisions).toMatchObject([{ id: 'T-1:4', deadline: null }]);
  });
});

describe('a declined ticket', () => {
  test('waits with its reason, even after a repeated pull', () => {
    const driver = raiseObjection(DECLINE).sendCommand({ kind: 'resume', ifHalted: true });
    expect(driver.view).toMatchObject({ status: 'blocked', status_reason: expect.stringContaining(DECLINE.reason) });
    expect(driver.getComments()).toEqual([expect.stringContaining(DECLINE.reason)]);
    expect([listDecisions(driver), selectNextStep(driver.run)]).toEqual([['T-1:1 declined'], null]);
  });

  test.each([
    ['Done', 'done'],
    ['close as done', 'done'],
    ['cancel', 'cancelled'],
  ])('ends after the answer "%s"', (text, status) => {
    expect(raiseObjection(DECLINE).sendAnswer('T-1:1', text).cleanUp().view.status).toBe(status);
  });

  test.each<RunCommand>([
    { kind: 'answer', decision: 'T-1:1', text: 'Quoting is missing' },
    { kind: 'feedback', text: 'Quoting is missing' },
    { kind: 'resume', note: 'Quoting is missing' },
  ])('is planned anyway after $kind', (command) => {
    const { run } = raiseObjection(DECLINE).sendCommand(command).planTasks();
    expect(run.guidance).toEqual(
      expect.arrayContaining(['Quoting is missing', expect.stringContaining(DECLINE.reason)]),
    );
    expect([run.phase.kind, run.tasks.length]).toEqual(['building', 1]);
  });

  test('returns to review if its branch has work, which the answer "done" would abandon', () => {
    const driver = raiseObjection(DECLINE, createRunInReview().sendExternalEvent(EDIT)).completeRound();
    expect(driver.view.stage).toBe('in_review');
    expect(driver.view.notes.at(-1)).toContain(DECLINE.reason);
  });

  test('is planned again after an edit', () => {
    expect(raiseObjection(DECLINE).sendExternalEvent(EDIT).planTasks().view.stage).toBe('building');
  });
});
