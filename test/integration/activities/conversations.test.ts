import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { SessionFailedError } from '../../../src/activities/runtime/failures.js';
import { listConversations, writeConversation } from '../../../src/adapters/storage/conversations.js';
import { getCostToday } from '../../../src/adapters/storage/spending.js';
import { createTask, type Task } from '../../../src/domain/task/task.js';
import type { Reply } from '../../support/scripted-model/server.js';
import { cleanUpSessions, startModel } from '../adapters/agent/claude-fixture.js';
import { useActivities } from './use-activities.js';

afterEach(cleanUpSessions);

const DONE_REPLY = { answer: { status: 'done', summary: 'SUMMARY_TEXT' } };
const createWriteReply = (name: string): Reply => ({ tool: 'Write', input: { file_path: name, content: 'text\n' } });

test("Claude continues a run's conversations, is sent only what is new, and is paid once for each request", async () => {
  const { environment, workspace, activities, createSessionInput, prepareBranch, runIdentity } = await useActivities({
    agent: { kind: 'claude' },
  });
  let replies: Reply[] = [];
  const model = await startModel(() => replies.shift() ?? DONE_REPLY);
  const { HOME: home = '' } = environment.env;
  Object.assign(environment.env, model.env, { HOME: home });
  environment.write('.forman/rules.md', 'RULE_TEXT');
  await prepareBranch();
  async function runSession(session: string, fields: Partial<Task>, ...sessionReplies: Reply[]) {
    replies = sessionReplies;
    const task = { ...createTask(session, 'build', { goal: `Goal ${session}` }), ...fields };
    const siblings = session === 'fix' ? ['a', 'b'].map((id) => ({ id, goal: 'Goal', log: `LOG_${id}` })) : [];
    const report = await activities.runTask({ ...createSessionInput(session), task, siblings });
    return { report, request: model.requests.at(-1) };
  }

  replies = [{ answer: { subtasks: [{ goal: 'Goal a' }, { goal: 'Goal b' }] } }];
  const plan = await activities.planTasks({ ...createSessionInput('plan'), finishedWork: [], supersededText: null });
  const first = await runSession('a', { files: ['a.txt'] }, createWriteReply('a.txt'));
  expect(first.request?.isContinued).toBe(true);
  expect(first.request?.prompt).toMatch(/Planning is over.*How to work.*Goal a.*RULE_TEXT/s);
  expect(first.request?.prompt).not.toContain('<ticket>');

  const second = await runSession('b', { files: ['b.txt'] }, createWriteReply('b.txt'));
  expect(second.request?.userText).not.toContain('a: Goal a');
  expect(second.request?.prompt).toContain('<changed_since_your_last_turn>\n- a.txt\n</');

  const fix = await runSession('fix', { role: 'fix', notes: 'a.txt is wrong' }, { answer: { status: 'failed' } }).catch(
    (error: unknown) => error,
  );
  expect(fix).toBeInstanceOf(SessionFailedError);
  const fixRequest = model.requests.at(-1);
  expect(fixRequest?.userText).toContain('a: Goal a');
  expect(fixRequest?.prompt).toMatch(/earlier changes are committed.*last_turn>\n- b\.txt\n<.*LOG_b/s);
  expect(fixRequest?.prompt).not.toMatch(/How to work|LOG_a/);
  const retry = await runSession('fix', { role: 'fix' });
  expect(retry.request).toMatchObject({ isContinued: false, prompt: expect.stringContaining('<ticket>') });

  const conversations = listConversations(workspace, runIdentity);
  for (const conversation of conversations)
    writeConversation(workspace, { ...conversation, takeoverPath: '/takeover', isCompacted: true });
  const compacted = await runSession('c', { dependsOn: ['a'] });
  expect(compacted.request).toMatchObject({
    isContinued: true,
    prompt: expect.stringMatching(/anything in \/takeover,.*How to work.*<ticket>/s),
  });

  const projects = join(home, '.claude/projects');
  const listTranscripts = () =>
    readdirSync(projects, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jsonl'));
  const plannerId = conversations.find(({ role }) => role === 'plan')?.id;
  rmSync(join(projects, listTranscripts().find((name) => name.endsWith(`${plannerId}.jsonl`)) ?? 'missing'));
  const missing = await runSession('d', {});
  expect(missing.request).toMatchObject({ isContinued: false, prompt: expect.stringContaining('<ticket>') });
  expect(missing.report.failedAttempt).toBeUndefined();

  environment.write('.forman/rules.md', '');
  const withoutRules = await runSession('e', { dependsOn: ['b'] });
  expect(withoutRules.request?.userText).not.toContain('RULE_TEXT');

  expect(first.report.costUsd).toBeCloseTo(plan.costUsd * 2, 6);
  expect(getCostToday(workspace)).toBeCloseTo(plan.costUsd * model.requests.length, 5);

  mkdirSync(join(projects, 'user'));
  writeFileSync(join(projects, 'user/own.jsonl'), '');
  await activities.cleanUpRun({ run: runIdentity, merged: true, plan: { slug: 'plan', isMilestone: false } });
  expect(listTranscripts()).toHaveLength(8);
  const milestone = { ...runIdentity, ticket: 'ENG-2' };
  await activities.cleanUpRun({ run: milestone, merged: true, plan: { slug: 'plan', isMilestone: true } });
  expect(listTranscripts()).toEqual(['user/own.jsonl']);
});
