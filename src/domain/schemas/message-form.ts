import * as z from 'zod/mini';
import { type MessageForm, SUBJECT_STYLES } from '../commit/message.js';
import { type Schema, textList } from './common.js';

export const messageFormSchema: Schema<MessageForm> = z.lazy(() =>
  z.object({
    style: z.enum(SUBJECT_STYLES),
    isSubjectOnly: z.boolean(),
    hasSignOff: z.boolean(),
    maxLineLength: z.nullable(z.int().check(z.gte(30))),
    allowedTypes: textList,
    isRequiredByPush: z.optional(z.boolean()),
  }),
);
