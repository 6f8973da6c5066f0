import { existsSync, readdirSync } from 'node:fs';
import type { RunView } from '../../domain/run/view.js';
import { type RunViewPaths, readRunView } from './runs.js';

/** Finds the run of ticket `id`, ignoring case. It matches directory names, so other runs' files are not read. */
export function findRunView(workspace: RunViewPaths, id: string): RunView | null {
  const exact = readRunView(workspace, id);
  if (exact) return exact;
  const normalizedId = id.toLowerCase();
  const names = existsSync(workspace.records) ? readdirSync(workspace.records) : [];
  const states = names
    .filter((name) => name.toLowerCase() === normalizedId)
    .map((name) => readRunView(workspace, name));
  return states.find((state) => state !== null) ?? null;
}
