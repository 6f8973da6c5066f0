import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { removeStagedAttachments } from '../../adapters/attachments/staging.js';
import { excludeFormanFiles } from '../../adapters/git/repository.js';
import { openKnownSecrets } from '../../adapters/secrets/known-secrets.js';
import { removeDurably, writeDurably } from '../../adapters/storage/backup/durable-files.js';
import { formatRecord, readRecord } from '../../adapters/storage/files.js';
import { deleteFiling, readFiling } from '../../adapters/storage/filings.js';
import { loadConfig } from '../../config/config.js';
import { createEncodingError, readUserFile } from '../../config/user-file.js';
import type { StagedAttachment } from '../../domain/attachment/attachment.js';
import { UserError } from '../../domain/errors.js';
import { MAX_PROSE_LENGTH } from '../../domain/filing/draft.js';
import type { Filing } from '../../domain/filing/state.js';
import { stagedAttachmentSchema } from '../../domain/schemas/attachment.js';
import { type Schema, ticketTypeSchema, trackerKindSchema } from '../../domain/schemas/common.js';
import { createSecretRedactor, type Redactor, redactJson } from '../../domain/secrets.js';
import type { TicketType, TrackerKind } from '../../domain/ticket/ticket.js';
import type { ConversationTurn } from '../../prompts/draft.js';
import type { ClientContext } from '../context.js';

export { formatDraftText, parseDraftText } from '../../adapters/storage/draft-text.js';

/** An unfinished `forman push`. It is stored until its tickets exist, so no input or agent output is lost. */
export interface Draft {
  version: 1;
  key: string;
  tracker: TrackerKind;
  type: TicketType | null;
  prose: string;
  turns: ConversationTurn[];
  attachments?: StagedAttachment[];
  /** True once the user has confirmed that the tickets should be created. */
  submitted: boolean;
  savedAt: string;
}

const draftRecordSchema: Schema<Draft> = z.lazy(() =>
  z.object({
    version: z.literal(1),
    key: z.string(),
    tracker: trackerKindSchema,
    type: z.nullable(ticketTypeSchema),
    prose: z.string(),
    turns: z.array(z.object({ from: z.enum(['developer', 'agent']), text: z.string() })),
    attachments: z.optional(z.array(stagedAttachmentSchema)),
    submitted: z.boolean(),
    savedAt: z.string(),
  }),
);

type DraftScope = Pick<ClientContext, 'workspace'>;

const getDraftsDirectory = ({ workspace }: DraftScope): string => join(workspace.records, 'push.drafts');

/** The ticket text is stored in its own file, which the editor opens directly. */
export const getDraftTextPath = (scope: DraftScope, { key }: Draft): string =>
  join(getDraftsDirectory(scope), `${key}.md`);

export function validateProse(prose: string): string {
  if (!prose.trim())
    throw new UserError(
      'bad_input',
      'There is nothing to push. Say what you want, as in: forman push "the login page forgets the email"',
    );
  if (prose.includes('\0')) throw createEncodingError('The request', 'bad_input');
  if (prose.length <= MAX_PROSE_LENGTH) return prose.trim().replaceAll('\r\n', '\n');
  throw new UserError(
    'bad_input',
    `The text is over the limit of ${MAX_PROSE_LENGTH} characters. Shorten it, or commit it as a file and name that file.`,
  );
}

export function createDraft(fields: Pick<Draft, 'tracker' | 'type' | 'prose'>): Draft {
  return { version: 1, key: randomBytes(6).toString('hex'), turns: [], submitted: false, savedAt: '', ...fields };
}

/** Returns the function that redacts a draft before it is saved. */
export function createDraftRedactor({ workspace, env }: ClientContext): Redactor {
  return createSecretRedactor(openKnownSecrets(workspace.root, loadConfig(env, workspace.root)).list);
}

export function saveDraft(scope: ClientContext, draft: Draft, text?: string): void {
  const redact = createDraftRedactor(scope);
  excludeFormanFiles(scope.workspace.gitDir);
  if (text !== undefined) writeDurably(scope.workspace, getDraftTextPath(scope, draft), redact(text));
  const record = formatRecord({ ...redactJson(draft, redact), savedAt: new Date().toISOString() });
  writeDurably(scope.workspace, join(getDraftsDirectory(scope), `${draft.key}.json`), record);
}

export function readSavedDraftText(scope: DraftScope, draft: Draft): string | null {
  return readUserFile(getDraftTextPath(scope, draft));
}

export function discardDraft(scope: DraftScope, draft: Draft): void {
  for (const path of [join(getDraftsDirectory(scope), `${draft.key}.json`), getDraftTextPath(scope, draft)])
    removeDurably(scope.workspace, path);
  deleteFiling(scope.workspace, draft.key);
  removeStagedAttachments(scope.workspace, draft.attachments ?? []);
}

/** Reads the status of the draft's filing workflow, which outlives the command that started it. */
export function readFilingStatus({ workspace }: DraftScope, draft: Draft): Filing['status'] | undefined {
  return readFiling(workspace, draft.key)?.status;
}

/** Returns the saved drafts for `tracker`, newest first. */
export function listSavedDrafts(scope: DraftScope, tracker: TrackerKind): Draft[] {
  const names = existsSync(getDraftsDirectory(scope))
    ? readdirSync(getDraftsDirectory(scope)).filter((name) => name.endsWith('.json'))
    : [];
  return names
    .flatMap((name) => readRecord(join(getDraftsDirectory(scope), name), draftRecordSchema) ?? [])
    .filter((draft) => draft.tracker === tracker)
    .sort((a, b) => b.savedAt.localeCompare(a.savedAt));
}
