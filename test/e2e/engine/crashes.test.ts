import { expect, test } from '@jest/globals';
import { createUserClient } from '../../support/engine-clients.js';
import { isRunning, killEngine, listTestProcesses, signalEngine, waitForProcessExit } from '../../support/processes.js';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { stallNextAgent } from '../../support/stalled-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

const getEnvironment = useSuiteEnvironment({ tickets: [], settings: { review: { enabled: false } } });

/** Adds a ready ticket. A `quick` one has no planner and one sub-task, with the goal "a". */
async function addTicket(testEnv: TestEnvironment, type: 'quick' | 'standard') {
  // The worker must have no pending write to the stub file.
  await waitUntil(() =>
    testEnv
      .readStub()
      .tickets.every(({ identifier }: { identifier: string }) => !testEnv.readState(identifier)?.unsent_writes),
  );
  const stub = testEnv.readStub();
  const ticket = `T-${stub.tickets.length + 1}`;
  stub.tickets.push({ identifier: ticket, title: 'a', labels: type === 'quick' ? ['forman', type] : ['forman'] });
  testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));
  return { ticket, branch: `${ticket.toLowerCase()}/a` };
}

const countComments = (testEnv: TestEnvironment, ticket: string) =>
  testEnv.readStub().comments.filter(([id]: string[]) => id === ticket).length;

test('a worker crash kills the agent process tree, and the next agent continues its work without using a retry', async () => {
  const testEnv = getEnvironment();
  const { ticket, branch } = await addTicket(testEnv, 'quick');
  const stalled = stallNextAgent(testEnv);
  await testEnv.expectExit(0, 'pull', '--detach');
  const pids = await stalled;

  await killEngine(testEnv, 'worker');
  await waitForProcessExit(...pids);

  await testEnv.expectExit(0, 'pull');
  expect(testEnv.remoteGit('show', `${branch}:partial.txt`)).toBe('half');
  expect(testEnv.agent.getCalls('a').map(({ attempt }) => attempt)).toEqual([1, 1]);
  expect(testEnv.readState(ticket).subtasks[0].attempts).toBe(1);
});

test('a worker suspended past the heartbeat timeout reattaches to its running agent', async () => {
  const testEnv = getEnvironment();
  const { ticket } = await addTicket(testEnv, 'quick');
  const buildLatch = createLatch();
  testEnv.agent.on('build', (call) => buildLatch.opened.then(() => writeDeclaredFiles(call)));
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => testEnv.agent.getCalls('a').length);
  const client = createUserClient(testEnv);
  const getPendingBuildActivity = async () => {
    const { raw } = await client.workflow.getHandle(testEnv.readState(ticket).workflow_id).describe();
    return raw.pendingActivities?.find(({ activityType }) => activityType?.name === 'runTask');
  };

  signalEngine(testEnv, 'SIGSTOP', 'worker');
  await waitUntil(async () => Number((await getPendingBuildActivity())?.attempt) > 1);
  // The next command must send SIGCONT to the worker.
  await testEnv.expectExit(0, 'pull', '--ticket', ticket, '--detach');
  const STARTED = 2;
  await waitUntil(async () => (await getPendingBuildActivity())?.state === STARTED);
  await client.connection.close();
  buildLatch.open();

  await testEnv.expectExit(0, 'pull', '--ticket', ticket);
  expect(testEnv.agent.getCalls('a')).toHaveLength(1);
});

test('down and pause stop agents and keep their work', async () => {
  const testEnv = getEnvironment();
  const { ticket, branch } = await addTicket(testEnv, 'standard');
  testEnv.agent.on('plan', createPlanScript('a', 'b:1'));
  let stalled = stallNextAgent(testEnv, 'a');
  const pull = testEnv.runCli('pull');
  let pids = await stalled;

  await testEnv.expectExit(0, 'down');
  expect(pids.filter(isRunning)).toEqual([]);
  expect((await pull).output).toContain('The engine was stopped');

  stalled = stallNextAgent(testEnv, 'b');
  await testEnv.expectExit(0, 'up');
  pids = await stalled;
  expect(testEnv.git('show', `${branch}:partial.txt`)).toBe('half');
  await testEnv.agent.getCalls('b')[0].write('second.txt', 'kept\n');

  expect((await testEnv.expectExit(0, 'pause', ticket)).stdout).toContain('paused');
  expect(pids.filter(isRunning)).toEqual([]);

  await testEnv.expectExit(0, 'resume', ticket);
  expect(testEnv.remoteGit('show', `${branch}:second.txt`)).toBe('kept');
  expect(testEnv.readState(ticket).subtasks.map(({ attempts }) => attempts)).toEqual([1, 1]);
});

test('cancel stops agents and keeps their work in a ref, and the ticket restarts from planning', async () => {
  const testEnv = getEnvironment();
  const { ticket } = await addTicket(testEnv, 'standard');
  const stalled = stallNextAgent(testEnv);
  await testEnv.expectExit(0, 'pull', '--detach');
  const pids = await stalled;

  await testEnv.expectExit(0, 'cancel', ticket);
  expect(pids.filter(isRunning)).toEqual([]);
  expect(testEnv.readState(ticket).status).toBe('cancelled');
  const workRef = testEnv.git('for-each-ref', '--format=%(refname)', `refs/forman/${ticket}/*/work/*`);
  expect(testEnv.git('show', `${workRef}:partial.txt`)).toBe('half');

  await testEnv.expectExit(0, 'pull', '--ticket', ticket);
  expect(testEnv.agent.getCalls('plan')).toHaveLength(2);
  expect(testEnv.remoteGit('ls-tree', '-r', '--name-only', testEnv.readState(ticket).branch)).toBe(
    `README.md\n${ticket}/a.txt`,
  );
});

test('pausing a run whose worker has just crashed pauses it without a failure', async () => {
  const testEnv = getEnvironment();
  const { ticket } = await addTicket(testEnv, 'standard');
  testEnv.agent.on('plan', hangForever);
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => testEnv.agent.getCalls('plan').length);
  const client = createUserClient(testEnv);

  await killEngine(testEnv, 'worker');
  await client.workflow.getHandle(testEnv.readState(ticket).workflow_id).signal('pause');
  await client.connection.close();
  await testEnv.expectExit(0, 'up');
  await waitUntil(() => testEnv.readState(ticket).halt?.paused);

  testEnv.agent.on('plan', createPlanScript('a'));
  await testEnv.expectExit(0, 'resume', ticket);
  expect(countComments(testEnv, ticket)).toBe(1);
});

test('concurrent pulls share the run of a named ticket, and otherwise select different tickets', async () => {
  const testEnv = getEnvironment();
  const tickets: string[] = [];
  for (const type of ['standard', 'quick', 'quick'] as const) tickets.push((await addTicket(testEnv, type)).ticket);
  const pullTwice = (...args: string[]) =>
    Promise.all([0, 1].map(() => testEnv.expectExit(0, 'pull', '--json', ...args)));

  await pullTwice('--ticket', tickets[0]);
  expect(testEnv.agent.getCalls().map(({ role }) => role)).toEqual(['plan', 'build']);

  const runs = (await pullTwice()).map(({ stdout }) => JSON.parse(stdout));
  expect(runs.map(({ ticket }) => ticket).sort()).toEqual(tickets.slice(1).sort());
  for (const { ticket, branch } of runs)
    expect(testEnv.remoteGit('diff', '--name-only', 'main', branch)).toBe(`${ticket}.01.txt`);
  expect(tickets.map((ticket) => countComments(testEnv, ticket))).toEqual([1, 1, 1]);
});

test('after the process supervisor and worker are killed, the next worker kills orphaned agents before starting new ones', async () => {
  const testEnv = getEnvironment();
  const { branch } = await addTicket(testEnv, 'quick');
  const stalled = stallNextAgent(testEnv);
  await testEnv.expectExit(0, 'pull', '--detach');
  const pids = await stalled;

  const [worker] = signalEngine(testEnv, 'SIGSTOP', 'worker');
  const supervisor = listTestProcesses(testEnv).find(({ command }) => command.includes('supervisor.js'));
  process.kill(Number(supervisor?.pid), 'SIGKILL');
  process.kill(worker, 'SIGKILL');
  await waitForProcessExit(worker);
  // Only the detached process is sure to survive: a confined scripted agent exits when the worker's gateway closes.
  expect(isRunning(pids[1])).toBe(true);

  testEnv.agent.on('build', (call) => {
    expect(pids.filter(isRunning)).toEqual([]);
    return writeDeclaredFiles(call);
  });
  await testEnv.expectExit(0, 'pull');
  expect(testEnv.remoteGit('show', `${branch}:partial.txt`)).toBe('half');
});
