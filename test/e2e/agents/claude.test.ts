import { expect, test } from '@jest/globals';
import { type Conversation, type Reply, startScriptedModel } from '../../support/scripted-model/server.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

function getReply({ role, turn, prompt }: Conversation): Reply {
  const createReadReply = (name: string): Reply => ({ tool: 'Read', input: { file_path: name } });
  const subtasks = [
    { goal: 'Greet by name', files: ['greet.sh'] },
    { goal: 'Document it', files: ['USAGE.md'], depends_on: [1], notes: 'Keep the page short.' },
  ];
  const edit = { file_path: 'greet.sh', old_string: 'world', new_string: '"$1"' };
  const replies: Record<string, Reply[]> = {
    // The first answer has a builder's fields, which the shared schema allows and the planner's role does not.
    plan: [createReadReply('greet.sh'), { answer: { status: 'done' } }, { answer: { subtasks } }],
    review: [createReadReply('USAGE.md'), { answer: { verdict: 'approve', summary: 'It greets by name.' } }],
    work: prompt.includes('Keep the page short.')
      ? [
          { tool: 'Write', input: { file_path: 'USAGE.md', content: 'sh greet.sh NAME\n' } },
          { answer: { status: 'done', summary: 'Wrote the page.' } },
        ]
      : [
          createReadReply('greet.sh'),
          { tool: 'Edit', input: edit },
          { tool: 'Bash', input: { command: 'sh greet.sh Ada; env' } },
          { answer: { status: 'done', summary: 'The name is the first argument.' } },
        ],
  };
  return replies[role][turn];
}

test('the real Claude Code program takes a Linear ticket to a GitHub pull request', async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'linear',
    github: true,
    files: { 'greet.sh': 'echo hello world\n', 'check.sh': 'sh greet.sh Ada | grep -x "hello Ada"\n' },
    settings: { agent: undefined, checks: ['sh check.sh'] },
  });
  const { linear, github } = testEnv;
  linear.addIssue({ identifier: 'ENG-42', title: 'Greet people', description: 'Say their name.', labels: ['forman'] });
  const model = await startScriptedModel(getReply);
  Object.assign(testEnv.env, model.env, { HOME: testEnv.env.HOME });

  const { output } = await testEnv.expectExit(0, 'pull').finally(model.close);

  expect(output).toContain('Using the claude agent');
  for (const args of [['pull'], ['pull', '--all']])
    expect((await testEnv.expectExit(0, ...args)).output).not.toContain('Using');
  const [pull, ...others] = github.listPulls();
  expect(others).toEqual([]);
  expect(pull).toMatchObject({ title: 'ENG-42: Greet people', head: 'eng-42/greet-people', base: 'main' });
  expect(pull.body).toContain('It greets by name.');
  expect(output).toContain(pull.url);
  expect(testEnv.remoteGit('log', '--reverse', '--format=%s', `main..${pull.head}`)).toBe(
    'ENG-42.01: Greet by name\nENG-42.02: Document it',
  );
  expect(testEnv.remoteGit('show', `${pull.head}:greet.sh`)).toBe('echo hello "$1"');
  expect(linear.stateChanges.map(([, state]) => state)).toEqual(['In Progress', 'In Review']);
  expect(linear.getComments('ENG-42')).toEqual([expect.stringContaining(pull.url)]);
  expect(linear.violations).toEqual([]);

  const [plan, first, second, review] = model.requests.filter(({ turn }) => turn === 0);
  expect([plan, first, second, review].map(({ role, isContinued }) => [role, isContinued])).toEqual([
    ['plan', false],
    ['work', true],
    ['work', true],
    ['review', false],
  ]);
  // A changed schema would invalidate the model's cache of the planner's conversation.
  expect(second.schema).toEqual(plan.schema);
  for (const { tools } of [plan, review]) expect(tools.filter((tool) => /Write|Edit|^mcp/.test(tool))).toEqual([]);
  expect(second.userText.match(/Say their name\./g)).toHaveLength(1);
  expect(JSON.stringify(second.body)).toContain('The name is the first argument.');
  expect(JSON.stringify(review.body)).not.toContain('The name is the first argument.');
  const results = model.requests.flatMap((request) => request.results);
  expect(results.filter(({ isError }) => isError)).toEqual([
    { tool: 'StructuredOutput', text: expect.stringContaining('The answer was not valid'), isError: true },
  ]);
  expect(results.find(({ tool }) => tool === 'Bash')?.text).toContain('hello Ada');

  const { subtasks, cost_usd } = testEnv.readState('ENG-42');
  expect(subtasks[0].session_id).not.toBe(subtasks[1].session_id);
  expect(subtasks[0].cost_usd).toBeGreaterThan(0);
  expect(cost_usd).toBeGreaterThan(Number(subtasks[0].cost_usd) + Number(subtasks[1].cost_usd));
  const { stdout: log } = await testEnv.expectExit(0, 'logs', 'eng-42');
  expect(log).toMatch(/ENG-42\.01 +Edit greet\.sh/);
  const allOutput = JSON.stringify([model.requests, log, output, pull, testEnv.read('.forman/ENG-42/snapshot.json')]);
  for (const secret of [linear.apiKey, github.settings.token]) expect(allOutput).not.toContain(secret);
});
