import { expect, test } from '@jest/globals';
import { type AgentCall, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const getEnvironment = useSuiteEnvironment({ tracker: 'local' });

const getSection = ({ prompt }: AgentCall, tag: string) => new RegExp(`<${tag}>\n([^]*)\n</${tag}>`).exec(prompt)?.[1];

test("later sessions and tickets get blockers' summaries, lessons and what earlier sessions found", async () => {
  const testEnv = getEnvironment();
  const { agent } = testEnv;
  const writeTicket = (id: string, frontMatter: string, title: string): void =>
    testEnv.write(`.forman/tickets/${id}.md`, `---\n${frontMatter}\n---\n# ${title}\n`);
  const listLessons = async () => (await testEnv.runJson('memory')).lessons;
  writeTicket('T-1', 'labels: [quick]', 'Add sums');
  writeTicket('T-2', 'status: done', 'Choose a currency');
  writeTicket('T-3', 'blocked_by: [T-1, T-2]', 'Show totals');
  // Git has this file in the checkout, but not on the remote's base.
  testEnv.write('legacy.js', '');
  testEnv.git('add', 'legacy.js');
  testEnv.git('commit', '--message=Add legacy.js');
  await testEnv.expectExit(0, 'memory', 'add', 'Leave legacy.js alone');

  agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), lesson: 'Sums are in T-1.01.txt' }));
  await testEnv.expectExit(0, 'pull', 'T-1');
  await testEnv.expectExit(0, 'feedback', 'T-1', 'Fix the typo. Always use cents here.');
  await waitUntil(() => agent.getCalls('review').length === 2 && testEnv.readState('T-1')?.status === 'in_review');
  expect(getSection(agent.getCalls('fix')[0], 'untrusted_lessons')).toBeUndefined();

  agent.reset();
  agent.on('plan', () => ({ subtasks: [{ goal: 'a', files: ['total.js'], notes: 'Copy the pattern of sums.' }] }));
  agent.on('build', async (call) => ({
    ...(await writeDeclaredFiles(call)),
    lesson: 'Totals are cached',
    wrong_lessons: [2],
    commands: ['make test-totals'],
  }));
  const finding = { severity: 'major', summary: 'It rounds twice.' };
  agent.on('review', () =>
    agent.getCalls('fix').length > 0 ? { verdict: 'approve' } : { verdict: 'changes', findings: [finding] },
  );
  await testEnv.expectExit(0, 'pull', 'T-3', '--stack');

  const [plan, build, review, fix] = agent.getCalls();
  for (const call of [plan, build, review, fix])
    expect(getSection(call, 'blocking_tickets')?.split('\n')).toEqual([
      '- T-1: Add sums (not merged yet; this branch is stacked on it)',
      '  Log of T-1.01.',
      '  Log of T-1.fix1.',
      '  Files: T-1.01.txt, T-1.fix1.txt',
      '- T-2: Choose a currency (marked done)',
    ]);
  for (const call of [plan, build, fix])
    expect(getSection(call, 'untrusted_lessons')).toBe(
      '3. [feedback on T-1] Always use cents here.\n2. [an agent on T-1] Sums are in T-1.01.txt',
    );
  expect(getSection(fix, 'files_changed_by_finished_work')).toBe('- T-3.01: total.js');
  expect(getSection(fix, 'commands_reported_to_work')).toBe('- make test-totals');
  expect(getSection(fix, 'planner_notes')).toBe('- T-3.01: Copy the pattern of sums.');
  for (const { prompt } of agent.getCalls('review')) expect(prompt).not.toMatch(/cents|Sums are|make test|the pattern/);

  const permanentLessons = [
    { number: 1, source: 'user', warning: expect.stringContaining('legacy.js is missing') },
    { number: 3, source: 'feedback', ticket: 'T-1' },
  ];
  expect(await listLessons()).toMatchObject([
    ...permanentLessons,
    { text: 'Totals are cached', source: 'agent', ticket: 'T-3' },
    { text: expect.stringContaining('It rounds twice.'), source: 'fix' },
  ]);
  await testEnv.expectExit(0, 'cancel', 'T-3');
  expect(await listLessons()).toMatchObject(permanentLessons);
});
