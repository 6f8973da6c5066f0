import * as z from 'zod/mini';
import { STAGED_ID_PATTERN, type StagedAttachment } from '../attachment/attachment.js';
import { number, type Schema, text } from './common.js';

export const stagedAttachmentSchema: Schema<StagedAttachment> = z.lazy(() =>
  z.object({ id: z.string().check(z.regex(STAGED_ID_PATTERN)), name: text, size: number }),
);
