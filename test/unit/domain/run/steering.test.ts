import { describe, expect, test } from '@jest/globals';
import { createSessionInput, getReviewContext, getSiblingTasks } from '../../../../src/domain/run/activity-inputs.js';
import { type RunCommand, validateCommand } from '../../../../src/domain/run/commands.js';
import { getFeedbackMessages } from '../../../../src/domain/run/feedback.js';
import { selectNextStep, selectTasksToStart } from '../../../../src/domain/run/next-step.js';
import { createRunReceipt } from '../../../../src/domain/run/receipt.js';
import { shouldCancelStep } from '../../../../src/domain/run/selectors.js';
import { runSchema } from '../../../../src/domain/schemas/run.js';
import {
  createBlockedResult,
  createDoneResult,
  createInspectedBranch,
  createPlannedTask,
  createRefreshedBranch,
  createSessionReport,
  MAJOR_FINDING,
} from '../../../support/step-results.js';
import { createRunInReview, RunDriver } from './run-driver.js';

const FEEDBACK = { kind: 'feedback', text: 'Use a set.' } as const;
const FAILED_CHECK = { command: 'test', passed: false, commit: 'commit-1', ms: 1, output: 'No.', failsOnBase: false };

/** T-1.01 and T-1.02 are running, and T-1.03 waits for both. */
const startBuild = () =>
  new RunDriver()
    .planTasks([createPlannedTask('a'), createPlannedTask('b'), createPlannedTask('c', { dependsOn: [1, 2] })])
    .startTasks();

const listTexts = ({ run }: RunDriver, owner: string) => getFeedbackMessages(run, owner).map(({ text }) => text);
const listCodes = ({ view }: RunDriver) => view.verdict.reasons.map(({ code }) => code);

/** Finishes `taskId` with a commit, and starts the tasks that can start next. */
function finishTask(driver: RunDriver, taskId: string, { hasSeenFeedback = true } = {}) {
  const seenFeedbackIds = hasSeenFeedback ? getFeedbackMessages(driver.run, taskId).map(({ id }) => id) : [];
  const result = { ...createDoneResult(`commit of ${taskId}`), seenFeedbackIds };
  driver.finishSession(taskId, 0).dispatch({ kind: 'taskFinished', taskId, result });
  return driver.dispatch({ kind: 'tasksStarted', taskIds: selectTasksToStart(driver.run).map(({ id }) => id) });
}

function sendForReceipt(driver: RunDriver, command: RunCommand) {
  const previous = driver.run;
  return createRunReceipt(previous, command, driver.sendCommand(command).run)?.message;
}

describe('feedback', () => {
  test('that every session sees adds no task, and is a requirement for the reviewer', () => {
    const driver = startBuild();
    expect(sendForReceipt(driver, FEEDBACK)).toMatch(/now to T-1.01, T-1.02, and to T-1.03/);
    expect(runSchema.parse(driver.run).feedback).toEqual(driver.run.feedback);
    for (const id of ['T-1.01', 'T-1.02', 'T-1.03']) {
      expect(listTexts(driver, id)).toEqual(['Use a set.']);
      finishTask(driver, id);
    }
    expect(driver.view.fixes).toEqual([]);
    expect(getReviewContext(driver.run).guidance).toEqual([expect.stringContaining('Use a set.')]);
  });

  test('during planning reaches the planner and then the builder', () => {
    const driver = new RunDriver().sendCommand(FEEDBACK);
    expect(listTexts(driver, 'plan')).toEqual(['Use a set.']);
    driver.planTasks().startTasks();
    expect(createSessionInput(driver.run, 'T-1.01').feedback).toMatchObject([{ text: 'Use a set.' }]);
    expect(finishTask(driver, 'T-1.01').view.fixes).toEqual([]);
  });

  test('for work that finished without it is assigned to exactly one session', () => {
    const driver = startBuild().sendCommand(FEEDBACK);
    finishTask(driver, 'T-1.01', { hasSeenFeedback: false });
    expect(getFeedbackMessages(driver.run, 'T-1.02')[1]).toMatchObject({
      text: expect.stringMatching(/T-1.01 finished without.*your job/),
      requiredTaskIds: ['T-1.01'],
    });
    finishTask(driver, 'T-1.02');
    expect(listTexts(driver, 'T-1.03')).toEqual(['Use a set.']);
    expect(finishTask(driver, 'T-1.03').view.fixes).toEqual([]);
  });

  test('that the last session missed becomes one fix task, which also gets the later messages', () => {
    const driver = new RunDriver().planTasks().startTasks();
    driver.sendCommand(FEEDBACK).sendCommand({ kind: 'feedback', text: 'Rename it.' });
    finishTask(driver, 'T-1.01', { hasSeenFeedback: false });
    expect(listTexts(driver, 'T-1.fix1')).toContain('Rename it.');
    finishTask(driver, 'T-1.fix1');
    expect(driver.view.fixes).toMatchObject([{ goal: 'Address feedback: Use a set.', status: 'done' }]);
    expect(getReviewContext(driver.run).guidance).toHaveLength(2);
  });

  test('for one sub-task reaches no other, and becomes a fix task if that one has finished', () => {
    const driver = startBuild().sendCommand({ ...FEEDBACK, task: 't-1.02' });
    expect(['T-1.01', 'T-1.02', 'T-1.03'].map((id) => listTexts(driver, id).length)).toEqual([0, 1, 0]);
    finishTask(driver, 'T-1.01');
    expect(sendForReceipt(driver, { ...FEEDBACK, task: 'T-1.01' })).toContain('T-1.fix1');
    expect(driver.run.tasks.at(-1).notes).toContain('It concerns T-1.01: a');
    expect(validateCommand(driver.run, { ...FEEDBACK, task: 'T-1.09' }).message).toContain('no sub-task T-1.09');
  });

  test('cancels a review in progress, except in an earlier history', () => {
    const startReview = () => new RunDriver().planTasks().buildTasks().runChecks().startStep('review');
    const driver = startReview();
    expect(sendForReceipt(driver, FEEDBACK)).toContain('The review in progress is stopped.');
    expect(shouldCancelStep(driver.run)).toBe(true);
    driver.dispatch({ kind: 'stepEnded', isCancelled: true, error: null });
    expect(driver.completeRound().view.stage).toBe('in_review');
    expect(shouldCancelStep(startReview().sendCommand({ ...FEEDBACK, isQueued: true }).run)).toBe(false);
    expect(startBuild().sendCommand({ ...FEEDBACK, isQueued: true }).view.fixes).toHaveLength(1);
  });

  test('and a skip can be comments, which get a reply', () => {
    const driver = startBuild();
    for (const text of ['Use a set.', 'feedback t-1.02: skip blank lines', 'skip t-1.03'])
      driver.sendExternalEvent({ kind: 'command', id: text, text });
    expect(listTexts(driver, 'T-1.02')).toEqual(['Use a set.', 'skip blank lines']);
    expect(driver.getComments()).toEqual([
      expect.stringContaining('now to T-1.01, T-1.02'),
      expect.stringContaining('now to T-1.02.'),
      expect.stringContaining('T-1.03 is skipped.'),
    ]);
  });

  test('never takes the place of an answer that starts with the same word', () => {
    const driver = new RunDriver().planTasks().buildTasks(createBlockedResult('Which form?'));
    driver.sendExternalEvent({ kind: 'command', id: '1', text: 'Feedback form, please' });
    expect(driver.run).toMatchObject({ decisions: [], tasks: [{ guidance: ['Feedback form, please'] }] });
  });

  test('is not created by an approve comment that has no decision', () => {
    const driver = new RunDriver().planTasks().buildTasks();
    driver.sendExternalEvent({ kind: 'command', id: '1', text: 'Approve' });
    expect([driver.view.fixes, driver.getComments()]).toEqual([[], [expect.stringContaining('Nothing was done.')]]);
  });
});

describe('skip', () => {
  test('of a running task waits for its session, and its dependants, the planner and the reviewer are told', () => {
    const driver = startBuild().sendCommand({ kind: 'skip', task: 't-1.02' });
    expect(driver.view.subtasks[1].status).toBe('in_progress');
    const report = createSessionReport({ kind: 'interrupted' }, 2);
    driver.dispatch({ kind: 'sessionReturned', owner: 'T-1.02', report });
    expect(driver.view.subtasks[1]).toMatchObject({ status: 'done', skipped: true, commit: null, cost_usd: 2 });
    expect(driver.run.activeStep.suspension).toBeNull();
    driver.finishTasks().startTasks();
    const notice = [expect.stringContaining('I skipped the sub-task T-1.02 (b)')];
    expect(createSessionInput(driver.run, 'T-1.03').guidance).toEqual(notice);
    expect(getSiblingTasks(driver.run, driver.run.tasks[2])).toMatchObject([{ id: 'T-1.01' }]);
    driver.finishTasks().runChecks();
    expect(getReviewContext(driver.run)).toMatchObject({ guidance: notice, unchangedGoals: [] });
    driver.reviewBranch().publishBranch();
    expect(driver.view.verdict.level).toBe('needs_attention');
    expect(listCodes(driver)).toEqual(['skipped_subtask', 'no_checks']);
    expect(sendForReceipt(driver, { kind: 'skip', task: 'T-1.02' })).toBe('T-1.02 is already skipped.');
    expect(driver.view.stage).toBe('in_review');

    driver.sendExternalEvent({ kind: 'edited', text: { title: 'Edited', description: '' } });
    driver.dispatch({ kind: 'sessionStarted', owner: 'plan' });
    expect(createSessionInput(driver.run, 'plan').guidance).toEqual(notice);
    expect(driver.planTasks([]).view.subtasks[1].skipped).toBe(true);
  });

  describe('of a task whose absence the reviewer reports', () => {
    const buildWithoutTask = () =>
      new RunDriver()
        .planTasks([createPlannedTask('parse'), createPlannedTask('render')])
        .sendCommand({ kind: 'skip', task: 'T-1.02' })
        .buildTasks()
        .runChecks();
    const createBlocker = (summary: string, file: string | null = null) =>
      ({ severity: 'blocker', summary, file, line: null }) as const;

    test.each([
      createBlocker('The work of t-1.02 is missing.'),
      createBlocker('Nothing renders the rows.', 'render.txt'),
      createBlocker('render.txt does not exist.'),
    ])('starts no fix round and no second review for %j', (finding) => {
      const driver = buildWithoutTask().reviewBranch([finding]);
      driver.sendCommand({ kind: 'pause' }).sendCommand({ kind: 'resume' }).publishBranch();
      expect(driver.view).toMatchObject({ stage: 'in_review', fixes: [] });
      expect(listCodes(driver)).toEqual(['blocker_finding', 'skipped_subtask', 'no_checks']);
    });

    test('gives the other findings one fix round, which excludes the skipped work', () => {
      const findings = [createBlocker('T-1.02 is missing.'), createBlocker('Half of the ticket is missing.')];
      const driver = buildWithoutTask().reviewBranch(findings);
      expect(driver.run.tasks[2].notes).toMatch(/Half of the ticket.*Leave unfixed.*T-1\.02/s);
      expect(driver.run.tasks[2].notes).not.toContain('T-1.02 is missing.');
      driver.buildTasks().runChecks().reviewBranch(findings).publishBranch();
      expect(driver.view).toMatchObject({ stage: 'in_review', verdict: { level: 'draft' }, fixes: [{}] });

      driver
        .sendCommand(FEEDBACK)
        .buildTasks()
        .runChecks()
        .reviewBranch([...findings, MAJOR_FINDING]);
      expect(driver.view.fixes).toHaveLength(3);
    });
  });

  test('in the middle of a chain leaves the later task waiting for the earlier one', () => {
    const chain = ['a', 'b', 'c', 'd'].map((goal, index) =>
      createPlannedTask(goal, { dependsOn: index ? [index] : [] }),
    );
    const driver = new RunDriver().planTasks(chain).startTasks();
    for (const task of ['T-1.03', 'T-1.02']) driver.sendCommand({ kind: 'skip', task });
    expect(selectTasksToStart(driver.run)).toEqual([]);
    expect(driver.finishTasks().startTasks().view.subtasks[3].status).toBe('in_progress');
  });

  test('of a blocked task closes its decision, but does not end a pause', () => {
    const driver = finishTask(startBuild(), 'T-1.01').finishTasks(createBlockedResult('No access.'));
    expect(driver.view.status).toBe('blocked');
    driver.sendCommand({ kind: 'pause' }).sendCommand({ kind: 'skip', task: 'T-1.02' });
    expect(driver.view).toMatchObject({ decisions: [], stage: 'paused' });
    expect(driver.sendCommand({ kind: 'resume' }).completeRound().view.stage).toBe('in_review');
  });

  test('is revoked if the commit reached the branch, even if the session never reported it', () => {
    const driver = startBuild();
    for (const task of ['T-1.01', 'T-1.02']) driver.sendCommand({ kind: 'skip', task });
    finishTask(driver, 'T-1.01').dispatch({ kind: 'taskInterrupted', taskId: 'T-1.02', error: null }).endStep();
    expect(selectNextStep(driver.run)).toBe('refresh');
    driver.dispatch({ ...createRefreshedBranch(driver.run.policy, 'head'), skippedTaskCommits: { 'T-1.02': 'head' } });
    expect(driver.view.subtasks.filter(({ skipped }) => skipped)).toEqual([]);
    expect(driver.view.notes).toEqual(Array(2).fill(expect.stringContaining('was not skipped')));
  });

  test('is rejected for a finished, unknown or resolve task, and for the only work that is left', () => {
    const findRejection = ({ run }: RunDriver, task: string) => validateCommand(run, { kind: 'skip', task })?.message;
    const driver = createRunInReview();
    expect(findRejection(driver, 'T-1.01')).toContain('has finished');
    expect(findRejection(driver, 'T-1.07')).toContain('It has T-1.01.');
    const conflict = { commit: 'theirs', source: 'main' };
    driver.dispatch({ ...createRefreshedBranch(driver.run.policy, driver.head), conflict });
    expect(findRejection(driver, 'T-1.fix1')).toContain('merge conflict');

    const build = startBuild();
    for (const task of ['T-1.01', 'T-1.03']) build.sendCommand({ kind: 'skip', task });
    expect(findRejection(build, 'T-1.02')).toContain('forman cancel T-1');
    expect(build.view.subtasks.filter(({ can_skip }) => can_skip)).toEqual([]);
  });

  test('of the fix for a failed check or a finding publishes a draft, with no further round', () => {
    const skipFix = (driver: RunDriver) => driver.sendCommand({ kind: 'skip', task: 'T-1.fix1' }).buildTasks();
    const build = () => new RunDriver().planTasks().buildTasks();
    const failing = skipFix(build().runChecks([FAILED_CHECK]))
      .runChecks([FAILED_CHECK])
      .reviewBranch();
    const rejected = skipFix(build().runChecks().reviewBranch([MAJOR_FINDING])).runChecks();
    for (const driver of [failing, rejected]) {
      expect(driver.publishBranch().view).toMatchObject({ verdict: { level: 'draft' }, fixes: [{ skipped: true }] });
      expect(listCodes(driver)).toContain('skipped_subtask');
    }
  });

  test('of a fix for feedback withdraws that requirement', () => {
    const driver = createRunInReview().sendCommand(FEEDBACK).sendCommand({ kind: 'skip', task: 'T-1.fix1' });
    expect(getReviewContext(driver.run).guidance).toEqual([]);
    expect(driver.buildTasks().runChecks().publishBranch().view.verdict.level).toBe('needs_attention');
  });

  test('in a ticket of a milestone lowers the verdict of the milestone', () => {
    const driver = new RunDriver().planTasks().buildTasks();
    const result = createInspectedBranch(driver.head);
    result.inspection.skippedMemberTasks = [{ id: 'shop-1.02', role: 'build', goal: 'b' }];
    expect(listCodes(driver.runStep('runChecks', result))).toContain('skipped_subtask');
  });
});
