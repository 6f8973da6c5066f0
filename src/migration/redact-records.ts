import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import {
  closeOutputFiles,
  getRequestPath,
  openSavedOutput,
  readOutput,
  saveOutput,
} from '../adapters/agent/command/output-files.js';
import { readRecord, readText, writeText } from '../adapters/storage/files.js';
import { type Redactor, redactJson } from '../domain/secrets.js';

// Version 1 saved a command agent's raw request and output, and knew no secrets from copied or `.env.*` files.

const version1RequestSchema = z.lazy(() => z.object({ prompt: z.string(), schema: z.unknown() }));

function listPaths(directory: string): string[] {
  const names = existsSync(directory) ? readdirSync(directory, { recursive: true, encoding: 'utf8' }) : [];
  return names.map((name) => join(directory, name));
}

/** Keeps the redacted answer, so that a finished session does not run again. */
function redactAgentOutput(scratchDirectory: string, redact: Redactor): void {
  const requestPath = getRequestPath(scratchDirectory);
  const request = readRecord(requestPath, version1RequestSchema);
  if (!request) return;
  const output = openSavedOutput(scratchDirectory);
  try {
    if (output) saveOutput(readOutput(output), scratchDirectory, redact);
  } finally {
    if (output) closeOutputFiles(output);
  }
  writeText(requestPath, JSON.stringify({ schema: request.schema }), { mode: 0o600 });
}

function redactJsonLines(path: string, redact: Redactor): void {
  const text = readText(path) ?? '';
  if (redact(text) === text) return;
  const lines = text.split('\n').map((line) => {
    try {
      return JSON.stringify(redactJson(JSON.parse(line), redact));
    } catch {
      return redact(line);
    }
  });
  writeText(path, lines.join('\n'));
}

/** Redacts the sessions and logs that version 1 left, once. Call it while no agent of the workspace runs. */
export function redactVersion1Records(workspaceDirectory: string, redact: Redactor): void {
  const markerPath = join(workspaceDirectory, 'records-redacted');
  if (existsSync(markerPath)) return;
  for (const path of ['sessions', 'logs'].flatMap((name) => listPaths(join(workspaceDirectory, name)))) {
    if (path === getRequestPath(dirname(path))) redactAgentOutput(dirname(path), redact);
    else if (basename(path) === 'journal.jsonl' || dirname(path) === join(workspaceDirectory, 'logs'))
      redactJsonLines(path, redact);
  }
  writeText(markerPath, '');
}
