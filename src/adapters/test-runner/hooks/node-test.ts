import { EventEmitter } from 'node:events';
import { basename } from 'node:path';
import { Readable } from 'node:stream';
import { openReport, shouldKeepGoing } from './report-writer.js';

interface TestEvent {
  name: string;
  nesting: number;
  file?: string;
  skip?: unknown;
  todo?: unknown;
  message?: string;
  details?: { type?: string; error?: { failureType?: string; cause?: unknown } };
}

function describeError(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : typeof error === 'string' ? error : '';
}

/** Starts a report, and returns a function that subscribes it to the runner's event stream. */
function startReport(isTestFile: boolean): (stream: EventEmitter) => void {
  const write = openReport();
  const keepsGoing = shouldKeepGoing();
  const entryFile = process.argv[1] ?? null;
  const titles: string[] = [];
  let [hasStarted, hasEnded, hasFailure] = [false, false, false];
  let uncaughtError = '';

  const reportFailure = (file: string | null, name: string | null, message: string): void => {
    hasFailure = true;
    write({ file, name, status: 'failed', message });
  };
  const reportResult = (event: TestEvent, passed: boolean): void => {
    // `event.file` is where `test()` was called, which may be a shared helper.
    const file = isTestFile ? entryFile : (event.file ?? entryFile);
    const name = [...titles.slice(0, event.nesting), event.name].join(' > ');
    const { type, error } = event.details ?? {};
    const isSkipped = [event.skip, event.todo].some((flag) => flag !== undefined && flag !== false);
    if (passed || isSkipped) {
      if (type !== 'suite') write({ file, name, status: isSkipped ? 'skipped' : 'passed' });
      return;
    }
    if (type !== 'suite' || error?.failureType !== 'subtestsFailed')
      reportFailure(file, name, describeError(error?.cause ?? error));
    // The parent process computes its exit code from these events, and ignores a failed test that is a to-do.
    if (keepsGoing && isTestFile)
      Object.assign(event, { todo: true, details: Object.assign(event.details ?? {}, { type: 'test' }) });
  };

  process.on('uncaughtExceptionMonitor', (error) => {
    uncaughtError = describeError(error);
  });
  process.on('exit', (code) => {
    const hasExitedWithError = code !== 0 || Boolean(process.exitCode);
    if (hasExitedWithError && !(hasFailure && hasEnded)) reportFailure(entryFile, null, uncaughtError);
    // `node --test` counts a script that declares no tests as one test.
    else if (!hasStarted && entryFile) write({ file: entryFile, name: basename(entryFile), status: 'passed' });
    if (hasStarted && !hasEnded) return;
    write('complete');
    if (keepsGoing && hasFailure) process.exitCode = 0;
  });

  return (stream) => {
    hasStarted = true;
    stream.on('test:start', ({ name, nesting }: TestEvent) => titles.splice(nesting, titles.length, name));
    stream.on('test:pass', (event: TestEvent) => reportResult(event, true));
    stream.on('test:fail', (event: TestEvent) => reportResult(event, false));
    stream.on('test:plan', ({ nesting }: TestEvent) => {
      hasEnded ||= nesting === 0;
    });
    stream.on('test:summary', (summary: { success: boolean }) => {
      if (keepsGoing && isTestFile) summary.success = true;
    });
    stream.on('test:diagnostic', ({ message = '' }: TestEvent) => {
      if (/^(Error|Warning): .* asynchronous activity after/.test(message)) reportFailure(entryFile, null, message);
    });
  };
}

/**
 * Listens to the event stream of node:test, and returns true if this process belongs to `node --test`. A reporter in
 * NODE_OPTIONS would be rejected whenever the project names a reporter without a destination. Each test file reports
 * for itself, because recent versions of Node do not preload modules in the parent process.
 */
export function installNodeTestHook(): boolean {
  const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT);
  const isParent = !isTestFile && process.execArgv.includes('--test');
  if (isParent && !/test-isolation[= ]none/.test(process.execArgv.join(' '))) return true;
  const subscribeTestFile = isTestFile ? startReport(true) : null;
  function emitWithHook(this: Readable, ...args: Parameters<EventEmitter['emit']>): boolean {
    const [type] = args;
    if (typeof type === 'string' && type.startsWith('test:') && this.constructor.name === 'TestsStream') {
      Reflect.deleteProperty(Readable.prototype, 'emit');
      (subscribeTestFile ?? startReport(false))(this);
    }
    return EventEmitter.prototype.emit.apply(this, args);
  }
  Object.defineProperty(Readable.prototype, 'emit', { value: emitWithHook, configurable: true, writable: true });
  return isTestFile || isParent;
}
