import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isClosingAnswer } from '../../../../src/domain/decision/resolve-answer.js';
import { type RunCommand, validateCommand } from '../../../../src/domain/run/commands.js';
import { createRunReceipt } from '../../../../src/domain/run/receipt.js';
import { getRunBudget } from '../../../../src/domain/run/selectors.js';
import type { RunPolicy } from '../../../../src/domain/run/state.js';
import { renderPrompt } from '../../../../src/prompts/prompt.js';
import { buildWorkPrompt } from '../../../../src/prompts/work.js';
import { createBlockedResult, createPlannedTask, createSessionReport } from '../../../support/step-results.js';
import { createPlanDriver } from '../plan/plan-driver.js';
import { createRunInReview, RunDriver } from '../run/run-driver.js';

function createQuestionResult(options: string[], recommended: string | null = null) {
  const question = { question: 'Which?', options, recommended };
  return { kind: 'blocked' as const, reason: 'Which?', question, summary: '', assumptions: [] };
}

const createRunWithQuestion = (options: string[], recommended: string | null = null, policy: Partial<RunPolicy> = {}) =>
  new RunDriver(policy).planTasks().buildTasks(createQuestionResult(options, recommended));

const sendComment = (driver: RunDriver, text: string) => driver.sendExternalEvent({ kind: 'command', id: text, text });

function sendForReceipt(driver: RunDriver, command: RunCommand) {
  return createRunReceipt(driver.run, command, driver.sendCommand(command).run);
}

const labelArbitrary = fc
  .array(fc.constantFrom('1', '2', '-', '.', '!', ' ', '_', 'a', 'A', 'cancel', 'Cancel', 'approve', 'retry', 'é'), {
    minLength: 1,
    maxLength: 3,
  })
  .map((parts) => parts.join(''))
  .filter((label) => label.trim() !== '');

test('any set of distinct options delivers exactly the chosen one to the prompt', () => {
  const optionsArbitrary = fc.uniqueArray(labelArbitrary, { minLength: 1, maxLength: 6 });
  const property = fc.property(optionsArbitrary, fc.nat(), fc.boolean(), (options, offset, isComment) => {
    const index = offset % options.length;
    const driver = createRunWithQuestion(options);
    const option = driver.view.decisions[0].choices?.[index].id;
    if (isComment) sendComment(driver, `answer T-1:1 --option ${option}`);
    else driver.sendCommand({ kind: 'answer', decision: 'T-1:1', text: '', option });
    const { ticket, tasks, guidance, answers } = driver.startTasks().run;
    const prompt = buildWorkPrompt({
      role: 'build',
      ticket,
      task: tasks[0],
      siblings: [],
      guidance,
      checks: [],
      hasUncommittedWork: false,
      conflicts: [],
      setupFailure: null,
    });
    expect(answers.map(({ answer }) => answer)).toEqual([options[index]]);
    expect(/The answer: (.*)/.exec(renderPrompt(prompt))?.[1].trimEnd()).toBe(options[index].trimEnd());
  });
  fc.assert(property, { seed: 18, numRuns: 150 });
});

test('"cancel" closes a review request, but starts an agent as the answer to its question', () => {
  const input = { text: 'cancel' };
  expect(isClosingAnswer(createRunInReview().run.decisions[0], input)).toBe(true);
  expect(isClosingAnswer(createRunWithQuestion(['cancel']).run.decisions[0], input)).toBe(false);
});

test.each(['2', '8080', '-1', 'redis.', 'cancel', 'first\nsecond'])('the typed text %j is the answer', (text) => {
  const { run } = createRunWithQuestion(['Redis', 'Postgres']).sendAnswer('T-1:1', text);
  expect(run.answers).toMatchObject([{ answer: text }]);
});

test.each(['2', '8080'])("%s is guidance for an agent's blocker", (text) => {
  const { run } = new RunDriver().planTasks().buildTasks(createBlockedResult('Which port?')).sendAnswer('T-1:1', text);
  expect(run.tasks).toMatchObject([{ status: 'pending', guidance: [text] }]);
});

test('a number from an old history still selects an option', () => {
  const { run } = createRunWithQuestion(['Redis', 'Postgres']).sendCommand({
    kind: 'answer',
    decision: 'T-1:1',
    text: '2',
    isLegacy: true,
  });
  expect(run.answers).toMatchObject([{ answer: 'Postgres' }]);
});

test('duplicates are one option, an unlisted recommendation is another, and an unknown id is rejected', () => {
  const { run } = createRunWithQuestion(['x', 'x'], 'y');
  expect(validateCommand(run, { kind: 'answer', decision: 'T-1:1', text: '', option: '3' })?.message).toBe(
    'T-1:1 has no option 3. Its options are: 1 ("x"), 2 ("y").',
  );
});

test('a comment selects an option called "cancel", and gets a reply', () => {
  const driver = sendComment(createRunWithQuestion(['cancel', 'refund']), 'cancel');
  expect(driver.view.ending).toBe(false);
  expect(driver.getComments().at(-1)).toContain('T-1:1: took the option “cancel”. Next:');
});

test('a comment with a stale id reaches no other question', () => {
  const driver = createRunWithQuestion(['x'])
    .sendAnswer('T-1:1', 'x')
    .buildTasks(createQuestionResult(['y']));
  expect(sendComment(driver, 'T-1:1 z').run.decisions).toMatchObject([{ id: 'T-1:2' }]);
  expect(driver.getComments().at(-1)).toContain('Nothing was done. T-1:1 names no open decision');
});

test('a comment on the pull request does not approve, and starts no round', () => {
  const driver = createRunInReview().sendPullRequestComment('approve');
  expect(driver.view).toMatchObject({
    status: 'in_review',
    fixes: [],
    notes: [expect.stringContaining('cannot approve')],
  });
});

test('a resume and a deadline say which answer they take', () => {
  const driver = createRunWithQuestion(['x', 'y'], 'y');
  expect(sendForReceipt(driver, { kind: 'resume' })).toMatchObject({
    answers: [{ option: '2' }],
    message: expect.stringContaining('is told: “y”'),
  });
  expect(driver.run.answers).toMatchObject([{ byResume: true }]);
  const { run } = createRunWithQuestion(['x'], 'x', { questionSeconds: 1 }).dispatch({
    kind: 'deadlinePassed',
    decisionId: 'T-1:1',
  });
  expect(run.notes).toEqual([expect.stringMatching(/deadline.*“x”/)]);
});

test("feedback and a plan's resume leave a question open", () => {
  const { run } = createRunWithQuestion(['x'], 'x')
    .sendCommand({ kind: 'feedback', text: 'Rename it' })
    .sendCommand({ kind: 'pause', isByPlan: true })
    .sendCommand({ kind: 'resume', ifHalted: true });
  expect(run).toMatchObject({ answers: [], decisions: [{ id: 'T-1:1' }], pause: { kind: 'none' } });
});

test('an answer while over budget says that the run is still halted', () => {
  const driver = new RunDriver().planTasks([createPlannedTask('a')]).buildTasks(createQuestionResult(['x']), 1000);
  expect(sendForReceipt(driver, { kind: 'answer', decision: 'T-1:1', text: 'x' })?.message).toMatch(
    /still halted.*budget/,
  );
  expect(driver.view.next_step).toContain('raise its spent budget');
});

test('a resume that does not raise a spent budget says that the run is still halted', () => {
  const stopOverBudget = (): RunDriver => {
    const driver = new RunDriver().planTasks([createPlannedTask('a')]).buildTasks(createQuestionResult(['x']), 1000);
    const report = createSessionReport({ kind: 'overBudget', limitUsd: getRunBudget(driver.run) });
    return driver
      .sendCommand({ kind: 'answer', decision: 'T-1:1', text: 'x' })
      .startTasks()
      .dispatch({ kind: 'sessionReturned', owner: 'T-1.01', report })
      .endStep();
  };
  expect(sendForReceipt(stopOverBudget(), { kind: 'resume' })?.message).toMatch(/still halted.*budget/);
  expect(sendForReceipt(stopOverBudget(), { kind: 'resume', budgetUsd: 5000 })).toBeUndefined();
});

test("a milestone's pause keeps the ids of its questions", () => {
  const driver = createPlanDriver([{ id: '1', needsPerson: true }]);
  driver.runIteration();
  const { decisions } = driver.plan;
  expect(decisions).toHaveLength(1);
  driver.reportStage('m1', 'halted', { paused: true });
  driver.runIteration();
  driver.reportStage('m1', 'working');
  driver.runIteration();
  expect(driver.plan.decisions).toEqual(decisions);
});
