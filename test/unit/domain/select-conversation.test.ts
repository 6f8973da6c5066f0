import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Conversation } from '../../../src/domain/conversation/conversation.js';
import {
  type ConversationQuery,
  listContinuableConversations,
  MAX_BLOCKER_TOKENS,
  MAX_CACHED_TOKENS,
  MAX_UNCACHED_TOKENS,
  PROMPT_CACHE_TTL_MS,
} from '../../../src/domain/conversation/select-conversation.js';
import { ROLES, type Role } from '../../../src/domain/task/role.js';
import { createTask, type Task } from '../../../src/domain/task/task.js';

type ConversationFields = Partial<Conversation> & { session: string; role: Role };

const BASE_FIELDS: Omit<Conversation, 'session' | 'role'> = {
  id: 'id',
  isContinued: false,
  isCompacted: false,
  contextTokens: 1000,
  ticket: 'T-1',
  key: 'key',
  sessionId: 'id',
  firstRole: 'plan',
  task: null,
  agent: 'claude',
  service: 'claude',
  cwd: '/worktree',
  scratchDirectory: '/scratch',
  parent: null,
  status: 'answered',
  commit: 'commit',
  isCommitted: true,
  files: [],
  sectionDigests: [],
  rulesDigest: '',
  updatedAt: 0,
};

/** `fields` is ordered oldest first. */
const createConversations = (fields: ConversationFields[]): Conversation[] =>
  fields.map((each, index) => ({ ...BASE_FIELDS, updatedAt: index, ...each }));

function listSessions(
  run: ConversationFields[],
  query: Partial<ConversationQuery>,
  blockers: ConversationFields[] = [],
) {
  return listContinuableConversations(
    { run: createConversations(run), blockers: createConversations(blockers) },
    { role: 'build', service: 'claude', now: 100, ...query },
  ).map(({ session }) => session);
}

const createQueryTask = (fields: Partial<Task>): Task => ({ ...createTask('new', 'build', { goal: 'Go' }), ...fields });

const PLANNER = { session: 'planner', role: 'plan' } as const;
const PARSER = { session: 'parser', role: 'build', task: '01', files: ['src/parser.ts'] } satisfies ConversationFields;
const PRINTER = { session: 'printer', role: 'build', task: '02', files: ['src/print.ts'] } satisfies ConversationFields;
const REVIEWER = { session: 'reviewer', role: 'review' } as const;
const RUN = [PLANNER, PARSER, PRINTER, REVIEWER];

test.each<[string, Role, Partial<Task>, string[]]>([
  ['an independent sub-task', 'build', {}, ['planner']],
  ['a dependent sub-task', 'build', { dependsOn: ['01'] }, ['parser', 'planner']],
  ['a task that has answered before', 'resolve', { id: '01' }, ['parser']],
  ['a fix that names a file', 'fix', { notes: 'TypeError at src/parser.ts:3' }, ['parser', 'printer']],
  ['a fix that names no file', 'fix', {}, ['printer', 'parser']],
  ['a replan', 'plan', {}, ['planner']],
  ['a repeat review', 'review', {}, ['reviewer']],
  ['an architect', 'architect', {}, []],
])('ranks the conversations for %s', (_name, role, fields, expected) => {
  expect(listSessions(RUN, { role, task: createQueryTask(fields) })).toEqual(expected);
});

test('a task whose agent failed starts cold, and an interrupted session is ignored', () => {
  const task = createQueryTask({ id: '01' });
  expect(listSessions([PLANNER, { ...PARSER, status: 'failed' }], { task }, [PRINTER])).toEqual([]);
  expect(listSessions([PLANNER, { ...PARSER, status: 'open' }], { task })).toEqual(['planner']);
});

test('a conversation with uncommitted edits is continued only by its own task', () => {
  const run = [PARSER, { ...PRINTER, isCommitted: false }];
  expect(listSessions(run, { role: 'fix', task: createQueryTask({}) })).toEqual(['parser']);
  expect(listSessions(run, { task: createQueryTask({ id: '02' }) })).toEqual(['printer']);
});

test.each([
  [MAX_CACHED_TOKENS, 0, 1],
  [MAX_CACHED_TOKENS + 1, 0, 0],
  [MAX_UNCACHED_TOKENS, PROMPT_CACHE_TTL_MS, 1],
  [MAX_UNCACHED_TOKENS + 1, PROMPT_CACHE_TTL_MS, 0],
])('a conversation of %d tokens that is %d ms old gives %d candidates', (contextTokens, now, expectedCount) => {
  expect(listSessions([{ ...PLANNER, contextTokens }], { now })).toHaveLength(expectedCount);
});

test("a blocker's conversation serves only a first session, and only while it is small", () => {
  expect(listSessions([], { role: 'plan' }, RUN)).toEqual(['printer']);
  expect(listSessions([PARSER], { role: 'review' }, RUN)).toEqual(['reviewer']);
  expect(listSessions([PLANNER], { role: 'build' }, [PRINTER])).toEqual(['planner']);
  expect(listSessions([], { role: 'plan' }, [{ ...PRINTER, contextTokens: MAX_BLOCKER_TOKENS + 1 }])).toEqual([]);
});

test('only a reviewer continues a reviewer, and only an answered conversation of the same service is continued', () => {
  const role = fc.constantFrom(...ROLES);
  const conversations = fc
    .array(
      fc.record({
        session: fc.string(),
        role,
        task: fc.constantFrom(null, '01', '02'),
        service: fc.constantFrom('claude', 'claude opus'),
        status: fc.constantFrom('open', 'answered', 'failed'),
      }),
    )
    .map(createConversations);
  const property = fc.property(conversations, conversations, role, (run, blockers, queryRole) => {
    const task = createQueryTask({ id: '01', dependsOn: ['02'] });
    const query = { role: queryRole, task, service: 'claude', now: 100 };
    for (const candidate of listContinuableConversations({ run, blockers }, query)) {
      expect(candidate.role === 'review').toBe(queryRole === 'review');
      expect(candidate).toMatchObject({ service: 'claude', status: 'answered' });
    }
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});
