import { existsSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { getDispatcherWorkflowId } from '../../src/domain/dispatch/state.js';
import { getFilingWorkflowId } from '../../src/domain/filing/state.js';
import { getPlanWorkflowId } from '../../src/domain/plan/state.js';
import { getRunWorkflowId } from '../../src/domain/run/identifiers.js';
import { RUN_VERSION } from '../../src/domain/run/state.js';
import * as messages from '../../src/workflows/messages.js';
import { createUserClient, decryptHistory } from '../support/engine-clients.js';
import { writePlan } from '../support/plans.js';
import { killEngine } from '../support/processes.js';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../support/scripted-agent.js';
import { stallNextAgent } from '../support/stalled-agent.js';
import { createTestEnvironment } from '../support/test-environment.js';
import { waitUntil } from '../support/wait.js';

// Usage: npm run build && npx tsx test/replay/record.ts [LABEL]
// Without LABEL it replaces the current recordings. A release records its own set, with its version as LABEL.

const suffix = process.argv[2] ? `-${process.argv[2]}` : '';
const identity = { repo: 'app', host: 'recorder' };
const unpicked = { labels: [] };
const testEnv = await createTestEnvironment({
  tickets: [unpicked, unpicked, {}, unpicked, unpicked, { labels: ['goal'] }, unpicked],
  github: true,
  settings: { checks: ['true'] },
});
const { agent, expectExit, readState } = testEnv;
const getRecordingPath = (name: string) => fileURLToPath(new URL(`${name}.json`, import.meta.url));

function writeRecording(name: string, json: string) {
  const payloads = [...json.matchAll(/"data": ?"([^"]+)"/g)].map(([, data]) => Buffer.from(data, 'base64'));
  const text = json + payloads.join('\n');
  const localName =
    [testEnv.dir, `${process.cwd()}/`, `${homedir()}/`].find((path) => text.includes(path)) ??
    text.split(/[^\w]+/).find((word) => word === hostname().split('.')[0]);
  if (localName) throw new Error(`The recording ${name} contains "${localName}", which identifies this machine.`);
  writeFileSync(getRecordingPath(name), `${JSON.stringify(JSON.parse(json))}\n`);
  console.log(`Recorded ${name}.json`);
}

testEnv.write('.git/forman/identity.json', JSON.stringify({ ...identity, gitDir: join(testEnv.root, '.git') }));
await expectExit(0, 'up');
const client = createUserClient(testEnv);
type Handle = ReturnType<typeof client.workflow.getHandle>;
const getRunHandle = (ticket: string) => client.workflow.getHandle(getRunWorkflowId(identity.repo, ticket));
const getFilingHandle = (ticket: string) =>
  client.workflow.getHandle(getFilingWorkflowId(identity.repo, readState(ticket).run_key));
const recordHistory = async (name: string, handle: Handle) =>
  writeRecording(name + suffix, historyToJSON(decryptHistory(testEnv, await handle.fetchHistory())));

/** A run that gets a fix from the reviewer and one from feedback, runs its test plan, and is approved. */
async function recordFinishedRun() {
  agent.on('plan', createPlanScript('a', 'b', 'c:1,2'));
  const rejection = { verdict: 'changes', findings: [{ severity: 'major', summary: 'Wrong.' }] };
  const approval = { verdict: 'approve', test_plan: [{ step: 'Run it.', cost: 'free', command: 'true' }] };
  agent.on('review', () => (agent.getCalls('review').length === 1 ? rejection : approval));
  await expectExit(0, 'pull', '--ticket', 'T-1');
  const handle = getRunHandle('T-1');
  await handle.signal(messages.feedbackSignal, { text: 'Add more.' });
  await waitUntil(() => readState('T-1').fixes.length === 2 && readState('T-1').status === 'in_review');
  await handle.signal(messages.approveSignal);
  await handle.result();
  await recordHistory('finished', handle);
}

/** A run that reaches a usage limit, retries a failed session, halts, and continues as new. */
async function recordHaltedRun() {
  testEnv.configure({ limits: { restSeconds: 2 } });
  agent.on('plan', createPlanScript('a'));
  const answers = [{ status: 'limited', retry_at: new Date().toISOString() }, { status: 'failed' }];
  agent.on('build', () => answers.shift() ?? { status: 'blocked', blocked_reason: 'No key.' });
  await expectExit(1, 'pull', '--ticket', 'T-2');
  // A stored snapshot is never replaced, because it represents runs that are still open somewhere.
  const snapshotName = `snapshot-${RUN_VERSION}`;
  if (!existsSync(getRecordingPath(snapshotName)))
    writeRecording(snapshotName, testEnv.read('.forman/T-2/snapshot.json'));

  const handle = getRunHandle('T-2');
  const firstRunId = (await handle.describe()).raw.workflowExecutionInfo?.firstRunId ?? '';
  await waitUntil(async () => (await handle.describe()).runId !== firstRunId);
  await recordHistory('halted', client.workflow.getHandle(handle.workflowId, firstRunId));
  testEnv.configure({ limits: {} });
  agent.on('build', writeDeclaredFiles);
  await handle.signal(messages.answerSignal, { text: 'retry' });
  await waitUntil(() => readState('T-2').status === 'in_review');
  await recordHistory('continued', handle);
}

/** A run that the dispatcher picks, whose worker is killed, and which is paused and resumed. */
async function recordInterruptedRun() {
  const runUntilAgentStarts = async (action: () => Promise<unknown>) => {
    const stalled = stallNextAgent(testEnv);
    await action();
    await stalled;
  };
  const handle = getRunHandle('T-3');
  await runUntilAgentStarts(() => expectExit(0, 'pull', '--all', '--detach'));
  await runUntilAgentStarts(() => killEngine(testEnv, 'worker').then(() => expectExit(0, 'up')));
  await expectExit(0, 'pause', 'T-3');
  await runUntilAgentStarts(() => handle.signal(messages.resumeSignal));
  await handle.signal(messages.pauseSignal);
  await waitUntil(() => readState('T-3').halt && !readState('T-3').stopping);
  await runUntilAgentStarts(() => expectExit(0, 'resume', 'T-3', '--detach'));
  await recordHistory('interrupted', handle);
  await expectExit(0, 'cancel', 'T-3');
  agent.on('build', writeDeclaredFiles);

  const dispatcher = client.workflow.getHandle(getDispatcherWorkflowId(identity.repo, identity.host));
  await dispatcher.signal(messages.pickSignal, { mode: 'watch', picking: null });
  await dispatcher.executeUpdate(messages.setPickingUpdate, { args: [{ mode: 'drain', picking: null }] });
  await recordHistory('dispatcher', dispatcher);
}

/** Merges a run that has a minor finding, and returns its follow-up once that has an open decision. */
async function mergeWithFollowUp(ticket: string) {
  await expectExit(0, 'pull', '--ticket', ticket);
  const message = { key: readState(ticket).run_key, events: [{ kind: 'merged' as const, into: 'main' }] };
  await getRunHandle(ticket).signal(messages.externalEventsSignal, message);
  await getRunHandle(ticket).result();
  const filing = getFilingHandle(ticket);
  await waitUntil(() =>
    filing.query(messages.filingQuery).then(
      ({ decision }) => decision,
      () => null,
    ),
  );
  return filing;
}

/** A proposed follow-up that is accepted, and an automatic one that is undone. */
async function recordFilings() {
  agent.on('review', () => ({ verdict: 'approve', findings: [{ severity: 'minor', summary: 'Rename it.' }] }));
  const proposed = await mergeWithFollowUp('T-4');
  await recordHistory('merged', getRunHandle('T-4'));
  await proposed.executeUpdate(messages.retryFilingUpdate, { args: [null] });
  await proposed.executeUpdate(messages.answerFilingUpdate, { args: [{ text: 'create' }] });
  await proposed.result();
  await recordHistory('filing', proposed);

  testEnv.configure({ followUps: { auto: true } });
  const automatic = await mergeWithFollowUp('T-5');
  await automatic.signal(messages.resumeSignal);
  await automatic.signal(messages.answerSignal, { text: 'undo' });
  await automatic.result();
  await recordHistory('filing-undone', automatic);
  agent.on('review', () => ({ verdict: 'approve' }));
}

/** A plan with a ticket that needs a person, and one of its child workflows. */
async function recordPlan() {
  writePlan(testEnv, [{ id: '1' }, { id: '2', dependsOn: ['1'], needsPerson: true }]);
  await expectExit(1, 'plan', 'run', '--yes');
  const handle = client.workflow.getHandle(getPlanWorkflowId(identity.repo, 'shop'));
  await handle.signal(messages.reloadSignal);
  await handle.signal(messages.answerSignal, { text: 'drop' });
  await waitUntil(() => readState('shop-m1').status === 'in_review');
  await recordHistory('plan', handle);
  await recordHistory('plan-ticket', getRunHandle('shop-1'));
}

async function recordGoal() {
  agent.on('architect', () => ({ tickets: [{ title: 'Store' }, { title: 'Show' }, { title: 'Price' }] }));
  await expectExit(0, 'pull', '--ticket', 'T-6');
  await recordHistory('goal', getRunHandle('T-6'));
}

/** A plan that is revised and approved. One running task is skipped, and feedback restarts another and stops a review. */
async function recordSteeredRun() {
  const countCalls = (role: string) => agent.getCalls(role).filter(({ ticket }) => ticket.id === 'T-7').length;
  const handle = getRunHandle('T-7');
  agent.on('plan', createPlanScript('a', 'b'));
  agent.on('build', (call) => (call.prompt.includes('Use a set.') ? writeDeclaredFiles(call) : hangForever()));
  agent.on('review', ({ prompt }) => (prompt.includes('Add a test.') ? { verdict: 'approve' } : hangForever()));
  await expectExit(1, 'pull', 'T-7', '--plan-only');
  await expectExit(1, 'feedback', 'T-7', 'Use streams.');
  await handle.signal(messages.approveSignal);
  await waitUntil(() => countCalls('build') === 2);
  await expectExit(0, 'skip', 'T-7.02');
  await handle.signal(messages.feedbackSignal, { text: 'Use a set.' });
  await waitUntil(() => countCalls('review') === 1);
  await expectExit(0, 'feedback', 'T-7', 'Add a test.');
  await recordHistory('steered', handle);
}

async function recordSpendingReport() {
  const dispatcher = client.workflow.getHandle(getDispatcherWorkflowId(identity.repo, identity.host));
  await dispatcher.signal(messages.spendingSignal, {
    host: 'peer',
    periods: [],
    tickets: [],
    timeZone: 'UTC',
    publishedAt: 0,
  });
  await waitUntil(async () => Object.keys((await dispatcher.describe()).memo ?? {}).length > 1);
  await recordHistory('dispatcher-spending', dispatcher);
}

try {
  await recordSpendingReport();
  await recordFinishedRun();
  await recordHaltedRun();
  await recordInterruptedRun();
  await recordFilings();
  await recordPlan();
  await recordGoal();
  await recordSteeredRun();
} finally {
  await client.connection.close();
  await testEnv.close();
}
