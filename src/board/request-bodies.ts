import type { HonoRequest } from 'hono';
import * as z from 'zod';
import { parseInput } from '../client/invalid-input.js';
import { formatFileSize, MAX_ATTACHMENT_BYTES } from '../domain/attachment/limits.js';
import { CARD_ACTIONS } from '../domain/board/card-actions.js';
import { MAX_MESSAGE_LENGTH } from '../domain/decision/validate-answer.js';
import { UserError } from '../domain/errors.js';
import {
  MAX_DRAFT_DESCRIPTION_LENGTH,
  MAX_DRAFT_TICKETS,
  MAX_PROSE_LENGTH,
  MAX_TITLE_LENGTH,
} from '../domain/filing/draft.js';
import { lineCommentSchema } from '../domain/review/comment-schema.js';
import { stagedAttachmentSchema } from '../domain/schemas/attachment.js';
import { stripControlCharacters, toSingleLine } from '../domain/text.js';
import { PRIORITIES, TICKET_TYPES } from '../domain/ticket/ticket.js';

const MAX_BODY_BYTES = 1024 * 1024;

const createTextSchema = (max: number): z.ZodString =>
  z.string().overwrite(stripControlCharacters).trim().min(1).max(max);
const namesSchema = z.array(createTextSchema(100)).max(50).default([]);
const keySchema = z.string().regex(/^[a-f0-9]{12,32}$/);
/** The version of the run or plan that the page showed. */
const versionSchema = z.string().optional();

const ticketSchema = z.strictObject({
  title: createTextSchema(MAX_TITLE_LENGTH).overwrite((title) => toSingleLine(title, MAX_TITLE_LENGTH)),
  description: z.string().overwrite(stripControlCharacters).max(MAX_DRAFT_DESCRIPTION_LENGTH).default(''),
  type: z.enum(TICKET_TYPES).default('standard'),
  priority: z.enum(PRIORITIES).default('medium'),
  labels: namesSchema,
  estimate: z.number().min(0).nullable().default(null),
  project: createTextSchema(200).nullable().default(null),
  blockedBy: namesSchema,
  blocks: namesSchema,
});

const turnSchema = z.strictObject({ from: z.enum(['developer', 'agent']), text: createTextSchema(MAX_PROSE_LENGTH) });

export const BODY_SCHEMAS = {
  action: z.strictObject({ action: z.enum(CARD_ACTIONS), version: versionSchema, planOnly: z.optional(z.boolean()) }),
  planAction: z.strictObject({ action: z.enum(['run', 'cancel']), version: versionSchema }),
  feedback: z
    .strictObject({
      text: z.string().overwrite(stripControlCharacters).trim().max(MAX_MESSAGE_LENGTH).default(''),
      comments: z.array(lineCommentSchema).default([]),
    })
    .refine(({ text, comments }) => text || comments.length > 0, {
      path: ['text'],
      message: 'The text must not be empty.',
    }),
  answer: z.strictObject({
    decision: createTextSchema(200),
    text: createTextSchema(MAX_MESSAGE_LENGTH).optional(),
    option: createTextSchema(200).optional(),
    version: versionSchema,
  }),
  filing: z.strictObject({
    key: keySchema.optional(),
    tickets: z.array(ticketSchema).min(1).max(MAX_DRAFT_TICKETS),
    attachments: z.array(stagedAttachmentSchema).optional(),
  }),
  settings: z.strictObject({ concurrency: z.int().min(1).max(64).optional(), picking: z.boolean().optional() }),
  lesson: z.strictObject({ text: z.string() }),
  service: z.strictObject({ action: z.enum(['install', 'uninstall']) }),
  trust: z.strictObject({ hash: createTextSchema(64) }),
  workspace: z.strictObject({ path: createTextSchema(4096) }),
  chat: z.strictObject({
    chat: keySchema,
    turns: z.array(turnSchema).min(1).max(200),
    current: z.array(ticketSchema).max(MAX_DRAFT_TICKETS),
  }),
};

/**
 * Reads and discards bytes beyond `maxBytes`, because a client that is disconnected mid-upload gets no error
 * response.
 */
async function readLimitedBytes(request: Request, maxBytes: number, message: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of request.body ?? []) {
    byteCount += chunk.length;
    if (byteCount <= maxBytes) chunks.push(chunk);
  }
  if (byteCount > maxBytes) throw new UserError('too_large', message);
  return Buffer.concat(chunks);
}

const readLimitedBody = (request: Request): Promise<string> =>
  readLimitedBytes(request, MAX_BODY_BYTES, 'This is too long to send: the limit is 1 MiB. Shorten it.').then(String);

export const readUploadBody = ({ raw }: HonoRequest): Promise<Buffer> =>
  readLimitedBytes(
    raw,
    MAX_ATTACHMENT_BYTES,
    `An attachment can have at most ${formatFileSize(MAX_ATTACHMENT_BYTES)}. Choose a smaller file.`,
  );

/** A body can be read only once, and both the idempotency middleware and the route need it. */
const bodyTexts = new WeakMap<Request, Promise<string>>();

export function readBodyText({ raw }: HonoRequest): Promise<string> {
  const text = bodyTexts.get(raw) ?? readLimitedBody(raw);
  bodyTexts.set(raw, text);
  return text;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new UserError('bad_input', 'The request body is not JSON.');
  }
}

/** Parses the JSON body with `schema`. Throws a `FieldError` whose message can be shown beside the invalid field. */
export async function parseBody<T>(request: HonoRequest, schema: z.ZodType<T>): Promise<T> {
  return parseInput(schema, parseJson(await readBodyText(request)), (name) => `The ${name}`);
}
