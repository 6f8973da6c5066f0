import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { type Redactor, redactJson } from '../../../domain/secrets.js';
import { readLastBytes } from './tail.js';

// Raw output can contain secrets, so it goes to unlinked files, which no path leads to and which the operating system
// frees with their last descriptor. Only the redacted result is saved under a name.

/** The shell's `$0`, which prefixes its error message when it cannot execute the program. */
export const WRAPPER_NAME = 'forman-agent';
/** Prefix of the line with the exit status, which the wrapper appends to stdout. */
export const EXIT_MARKER = '\x1eexit ';
export const MAX_REASON_LENGTH = 2000;
const MAX_ANSWER_BYTES = 8 * 1024 * 1024;
/** Exceeds `MAX_REASON_LENGTH` by more than any secret, so that a secret is redacted before the text is truncated. */
const MAX_DIAGNOSTIC_BYTES = 32_000;

/** Open descriptors of the files that receive an agent's output. */
export interface OutputFiles {
  stdout: number;
  stderr: number;
}

export interface AgentOutput {
  /** The end of each stream. */
  stdout: string;
  stderr: string;
  /** The last line of stdout, or undefined if it is not JSON. */
  answer: unknown;
  /** The exit status, or NaN if the wrapper has not recorded one. */
  status: number;
  /** The time of the last write to stdout. */
  writtenAt: Date;
}

export function getRequestPath(scratchDirectory: string): string {
  return join(scratchDirectory, 'request.json');
}

/** Returns the descriptor of a new file that has no name, positioned at the start of `content`. */
export function openUnlinkedFile(directory: string, content = ''): number {
  const path = join(directory, randomUUID());
  const [writer, fd] = [openSync(path, 'wx', 0o600), openSync(path, 'a+')];
  try {
    rmSync(path);
    writeFileSync(writer, content);
    return fd;
  } finally {
    closeSync(writer);
  }
}

/** Removes the result of an earlier run, and saves `schema`, which recovery needs to recognise a complete answer. */
export function createOutputFiles(scratchDirectory: string, schema: Record<string, unknown>): OutputFiles {
  mkdirSync(scratchDirectory, { recursive: true, mode: 0o700 });
  for (const name of ['stdout', 'stderr']) rmSync(join(scratchDirectory, name), { force: true });
  writeFileSync(getRequestPath(scratchDirectory), JSON.stringify({ schema }), { mode: 0o600 });
  return { stdout: openUnlinkedFile(scratchDirectory), stderr: openUnlinkedFile(scratchDirectory) };
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

export function readOutput(output: OutputFiles): AgentOutput {
  const text = readLastBytes(output.stdout, MAX_ANSWER_BYTES);
  const markerIndex = text.lastIndexOf(`\n${EXIT_MARKER}`);
  const status = markerIndex < 0 ? Number.NaN : Number.parseInt(text.slice(markerIndex + 1 + EXIT_MARKER.length), 10);
  const stdout = (markerIndex < 0 ? text : text.slice(0, markerIndex)).trimEnd();
  return {
    stdout: stdout.slice(-MAX_DIAGNOSTIC_BYTES),
    stderr: readLastBytes(output.stderr, MAX_DIAGNOSTIC_BYTES).trim(),
    answer: parseJson(stdout.slice(stdout.lastIndexOf('\n') + 1).trim()),
    status,
    writtenAt: fstatSync(output.stdout).mtime,
  };
}

/** Saves the redacted answer, exit status and end of `output` for `openSavedOutput`. */
export function saveOutput(output: AgentOutput, scratchDirectory: string, redact: Redactor): void {
  const { stdout, stderr, answer, status, writtenAt } = output;
  const saveStream = (name: keyof OutputFiles, text: string): void => {
    const temporaryPath = join(scratchDirectory, `${name}.tmp`);
    writeFileSync(temporaryPath, text, { mode: 0o600 });
    // The reset time of a usage limit is relative to the time of the answer.
    utimesSync(temporaryPath, writtenAt, writtenAt);
    renameSync(temporaryPath, join(scratchDirectory, name));
  };
  const result =
    answer === undefined
      ? redact(stdout).slice(-MAX_REASON_LENGTH)
      : redact(JSON.stringify(redactJson(answer, redact)));
  saveStream('stderr', redact(stderr).slice(-MAX_REASON_LENGTH));
  saveStream('stdout', Number.isNaN(status) ? result : `${result}\n${EXIT_MARKER}${status}\n`);
}

/** Opens the files that `saveOutput` wrote. Returns null if there are none. */
export function openSavedOutput(scratchDirectory: string): OutputFiles | null {
  const [stdout, stderr] = [join(scratchDirectory, 'stdout'), join(scratchDirectory, 'stderr')];
  if (!existsSync(stdout) || !existsSync(stderr)) return null;
  return { stdout: openSync(stdout, 'r'), stderr: openSync(stderr, 'r') };
}

export function closeOutputFiles(output: OutputFiles): void {
  closeSync(output.stdout);
  closeSync(output.stderr);
}
