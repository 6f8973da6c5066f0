import { join } from 'node:path';
import * as z from 'zod/mini';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import { number, text, textList, textOrNull } from '../../domain/schemas/common.js';
import { appendVersion, readLatestVersion } from './files.js';
import { getSessionsDirectory } from './sessions.js';
import type { Workspace } from './workspace-layout.js';

// What a run's prompts need beyond the workflow's state. It is a cache, which is deleted with the run's journals.

const runKnowledgeSchema = z.lazy(() =>
  z.object({
    /** Selected once, because a continued conversation is sent a section again whenever its text changes. */
    lessons: z.optional(z.array(z.object({ id: number, text, source: text }))),
    /** The tracker's titles of the blockers that have no run here. */
    blockerTitles: z.optional(z.array(z.object({ id: text, title: textOrNull }))),
    /** By task id. `files` has only the first of `fileCount` paths. */
    changedFiles: z.optional(z.record(text, z.object({ files: textList, fileCount: number }))),
    /** The commands that agents reported as working, oldest first. */
    commands: z.optional(textList),
  }),
);

export type RunKnowledge = z.infer<typeof runKnowledgeSchema>;

const getKnowledgePath = (workspace: Workspace, run: RunIdentity): string =>
  join(getSessionsDirectory(workspace, run), 'knowledge.jsonl');

export function readRunKnowledge(workspace: Workspace, run: RunIdentity): RunKnowledge {
  return readLatestVersion(getKnowledgePath(workspace, run), runKnowledgeSchema) ?? {};
}

/** Synchronous, so that the parallel tasks of a run lose no update. */
export function updateRunKnowledge(
  workspace: Workspace,
  run: RunIdentity,
  getChanges: (knowledge: RunKnowledge) => RunKnowledge,
): void {
  const knowledge = readRunKnowledge(workspace, run);
  appendVersion(getKnowledgePath(workspace, run), { ...knowledge, ...getChanges(knowledge) });
}
