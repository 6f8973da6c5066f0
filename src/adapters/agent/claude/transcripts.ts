import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { appendLine, readJsonLines } from '../../storage/files.js';

/** Claude keeps transcripts beside the user's own. This file lists those that belong to one session. */
const INDEX_FILE = 'claude-transcripts.jsonl';

const entrySchema = z.lazy(() => z.object({ configDirectory: z.string(), conversationId: z.uuid() }));

export function registerTranscript(container: string, entry: z.output<typeof entrySchema>): void {
  appendLine(join(container, INDEX_FILE), JSON.stringify(entry));
}

/** Deletes the transcripts that are registered in `container`. Claude has a project directory for each cwd. */
export function removeTranscripts(container: string): void {
  for (const { configDirectory, conversationId } of readJsonLines(join(container, INDEX_FILE), entrySchema)) {
    const root = join(configDirectory, 'projects');
    const projects = existsSync(root) ? readdirSync(root, { withFileTypes: true }) : [];
    const directories = projects.filter((entry) => entry.isDirectory()).map(({ name }) => join(root, name));
    for (const directory of [...directories, join(configDirectory, 'session-env')])
      for (const name of [conversationId, `${conversationId}.jsonl`])
        rmSync(join(directory, name), { recursive: true, force: true });
  }
}
