import * as z from 'zod';
import { stripControlCharacters } from '../text.js';
import { SIDES } from './line-comment.js';

/** A line comment as the board's API and MCP accept it. */
export const lineCommentSchema = z.strictObject({
  path: z.string().min(1).describe('Relative to the repository root'),
  line: z.int().min(1).describe('The line, or the last line of a range'),
  side: z.enum(SIDES).default('new').describe('"old" numbers the file before the change, for removed lines'),
  start_line: z.int().min(1).optional().describe('The first line of a range'),
  start_side: z.enum(SIDES).optional(),
  commit: z.string().optional().describe('The commit whose diff was read. Defaults to the current one'),
  quote: z.string().overwrite(stripControlCharacters).optional().describe('Defaults to those lines of the commit'),
  body: z.string().overwrite(stripControlCharacters),
});
