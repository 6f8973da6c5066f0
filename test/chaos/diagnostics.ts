import { getLogPath } from '../../src/adapters/storage/activity-log.js';
import { readText } from '../../src/adapters/storage/files.js';
import { getServerFiles, getWorkerFiles, listRepositoryDirectories } from '../../src/engine/process/process-files.js';
import { listTestProcesses } from '../support/processes.js';
import type { TestEnvironment } from '../support/test-environment.js';
import { TICKET } from './environment.js';

const MAX_LINE_COUNT = 80;
const MAX_LINE_LENGTH = 300;

function formatSection(title: string, text: string | null) {
  const lines = (text ?? '').trim().split('\n').slice(-MAX_LINE_COUNT);
  return `--- ${title}\n${lines.map((line) => line.slice(0, MAX_LINE_LENGTH)).join('\n')}\n`;
}

/** Returns the run's status, the live processes and the end of each log. */
export async function collectDiagnostics(environment: TestEnvironment) {
  const home = String(environment.env.FORMAN_HOME);
  const status = await environment.startCli(['status', TICKET], { cwd: environment.root }).done;
  const processes = listTestProcesses(environment).map(({ pid, command }) => `${pid} ${command}`);
  const logPaths = listRepositoryDirectories(home).flatMap((dir) => [
    getLogPath({ dir }, TICKET),
    getWorkerFiles(dir).log,
  ]);
  return [
    formatSection('status', status.output),
    formatSection('processes', processes.join('\n')),
    ...[...logPaths, getServerFiles(home).log].map((path) => formatSection(path, readText(path))),
  ].join('');
}
