import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readText } from '../../src/adapters/storage/files.js';
import { listRepositoryDirectories } from '../../src/adapters/storage/known-checkouts.js';
import type { RunView } from '../../src/domain/run/view.js';
import { listTestProcesses } from '../support/processes.js';
import type { TestEnvironment } from '../support/test-environment.js';
import { waitUntil } from '../support/wait.js';
import { LOCAL_TICKET, TASKS, TICKET } from './environment.js';

const BRANCH = 'eng-1/chaos';
const RECORD_FILES = [
  'config.json',
  ...['state.json', 'packet.html', 'pull-request.md'].map((name) => `${TICKET}/${name}`),
];

function listTemporaryFiles({ env }: TestEnvironment) {
  const directories = [String(env.TMPDIR), join(String(env.FORMAN_HOME), 'sandboxes')].filter(existsSync);
  return directories.flatMap((directory) => readdirSync(directory)).filter((name) => !name.startsWith('forman-ports-'));
}

const isEngineProcess = ({ command }: { command: string }) =>
  /worker\.js|supervisor\.js|temporal-ui\.js|start-dev/.test(command);

/** Lists the differences between `environment` and the result of a fault-free run. Stops the engine.
 * `environment.root` is the checkout's current path. */
export async function findFinalStateMismatches(environment: TestEnvironment) {
  const mismatches: string[] = [];
  const compareValues = (label: string, actual: unknown, expected: unknown) => {
    if (!isDeepStrictEqual(actual, expected))
      mismatches.push(`${label}: ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`);
  };
  const tasks = TASKS.map((task, index) => ({ goal: task[0], id: `${TICKET}.0${index + 1}` }));
  const { linear, github, remoteGit, root } = environment;
  const git = environment.createGitRunner(root);
  const runCli = (...args: string[]) => environment.startCli(args, { cwd: root }).done;
  const state: RunView = JSON.parse((await runCli('status', TICKET, '--json')).stdout).tickets[0];

  compareValues('status', state.status, 'in_review');
  compareValues('branches', remoteGit('branch', '--format=%(refname:short)').split('\n'), [BRANCH, 'main']);
  compareValues('tree', remoteGit('grep', '', BRANCH).replaceAll(`${BRANCH}:`, '').split('\n'), [
    ...tasks.flatMap(({ goal, id }) => [`${TICKET}/${goal}.draft:started`, `${TICKET}/${goal}.txt:${id}`]),
    'README.md:# app',
  ]);
  compareValues(
    'commits',
    remoteGit('log', '--format=%s', `main..${BRANCH}`).split('\n').sort(),
    tasks.map(({ goal, id }) => `${id}: ${goal}`),
  );
  compareValues('local branch', git('rev-parse', BRANCH), remoteGit('rev-parse', BRANCH));
  compareValues('checkout', git('status', '--porcelain', '--branch'), '## main');
  compareValues('checkouts', readdirSync(dirname(root)).sort(), [basename(root), 'state']);
  compareValues('worker directories', listRepositoryDirectories(String(environment.env.FORMAN_HOME)).length, 1);
  compareValues('local ticket', readText(join(root, LOCAL_TICKET.path)), LOCAL_TICKET.text);
  compareValues(
    'missing files',
    RECORD_FILES.filter((name) => !readText(join(root, '.forman', name))),
    [],
  );
  compareValues('pull requests', github.listPulls().length, 1);
  compareValues('comments', linear.getComments(TICKET).length, 1);
  compareValues('links', linear.getIssue(TICKET).attachments.length, 1);
  compareValues('moves', linear.stateChanges.flat(), [TICKET, 'In Progress', TICKET, 'In Review']);
  compareValues(
    'attempts',
    [...state.subtasks, ...state.fixes].map(({ attempts }) => attempts),
    [1, 1, 1],
  );
  compareValues('retried agents', environment.agent.getCalls().filter(({ attempt }) => attempt > 1).length, 0);
  compareValues('agent errors', environment.agent.errors.map(String), []);

  // Poll, because the dispatcher may be running a short-lived git process.
  const waitForEmptyList = async (listItems: () => object[]) =>
    waitUntil(() => listItems().length === 0, 15_000).then(() => [], listItems);
  compareValues(
    'orphaned processes',
    await waitForEmptyList(() => listTestProcesses(environment).filter((entry) => !isEngineProcess(entry))),
    [],
  );
  await runCli('down');
  compareValues('processes after down', await waitForEmptyList(() => listTestProcesses(environment)), []);
  compareValues('temporary files after down', listTemporaryFiles(environment), []);
  return mismatches;
}
