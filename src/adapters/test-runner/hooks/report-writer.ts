import { appendFileSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import {
  formatPreloadOption,
  KEEP_GOING_FILE,
  REPORTS_DIRECTORY,
  type ReportRecord,
  STEP_VARIABLE,
} from '../protocol.js';

/** The hooks are bundled as CommonJS and copied to the hook directory of each command. */
export const HOOK_DIRECTORY = __dirname;
const MAX_MESSAGE_LENGTH = 20_000;

export type WriteRecord = (record: ReportRecord) => void;

export function shouldKeepGoing(): boolean {
  return existsSync(join(HOOK_DIRECTORY, KEEP_GOING_FILE));
}

export function createUniquePath(directory: string): string {
  return join(HOOK_DIRECTORY, directory, `${Date.now()}-${Math.random().toString(36).slice(2)}`);
}

/** Ignores errors, because a hook must not change the result of a check. A report without an end is incomplete. */
function tryAppend(path: string, text: string, append: typeof appendFileSync): void {
  try {
    append(path, text);
  } catch {}
}

/** Removes the hooks from the environment, so that a runner that a test starts is neither reported nor altered. */
function removeHookVariables(): void {
  const setVariable = (name: string, value: string): void => {
    if (value) process.env[name] = value;
    else delete process.env[name];
  };
  const preloadOption = formatPreloadOption(HOOK_DIRECTORY);
  setVariable('NODE_OPTIONS', (process.env.NODE_OPTIONS ?? '').replace(preloadOption, '').trim());
  for (const name of ['PATH', 'PYTHONPATH']) {
    const entries = (process.env[name] ?? '').split(delimiter);
    setVariable(name, entries.filter((entry) => !entry.startsWith(`${HOOK_DIRECTORY}/`)).join(delimiter));
  }
  setVariable(STEP_VARIABLE, '');
}

/** Cuts at whitespace, because the redaction does not recognize a part of a secret. */
function truncateMessage(message: string | undefined): string | undefined {
  if (message === undefined || message.length <= MAX_MESSAGE_LENGTH) return message;
  return message.slice(0, Math.max(0, ...[' ', '\n'].map((space) => message.lastIndexOf(space, MAX_MESSAGE_LENGTH))));
}

/** Starts the report of the runner in this process. */
export function openReport(): WriteRecord {
  removeHookVariables();
  const path = createUniquePath(REPORTS_DIRECTORY);
  // Saved now, because tests may replace the functions of `fs`.
  const append = appendFileSync;
  tryAppend(path, '', append);
  return (record) => {
    const bounded = record === 'complete' ? record : { ...record, message: truncateMessage(record.message) };
    tryAppend(path, `${JSON.stringify(bounded)}\n`, append);
  };
}
