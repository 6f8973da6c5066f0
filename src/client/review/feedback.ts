import { posix } from 'node:path';
import { listFileChanges, readFileAtCommit } from '../../adapters/git/diff.js';
import type { Git } from '../../adapters/git/git.js';
import { MAX_MESSAGE_LENGTH } from '../../domain/decision/validate-answer.js';
import { UserError } from '../../domain/errors.js';
import {
  describeLineRange,
  formatQuote,
  formatReviewFeedback,
  type LineComment,
} from '../../domain/review/line-comment.js';
import type { Run } from '../../domain/run/state.js';
import { shortenCommit, stripControlCharacters } from '../../domain/text.js';
import type { ClientContext } from '../context.js';
import { resolveTaskReference } from '../runs/task-reference.js';
import { createCheckoutGit, findDiffCommit, resolveDiffRange } from './diff.js';
import { readRun } from './ticket-review.js';

/** `commit` defaults to that of the run's diff, and `quote` to the lines in that commit. */
export type LineCommentInput = Omit<LineComment, 'commit' | 'quote'> & Partial<LineComment>;

function createCommentError(comment: LineCommentInput, problem: string): UserError {
  return new UserError('bad_input', `The comment on ${comment.path}, ${describeLineRange(comment)}, ${problem}`);
}

async function quoteComment(git: Git, run: Run, revision: string, comment: LineCommentInput): Promise<LineComment> {
  const { side, line, start_side = side, start_line = line } = comment;
  if (start_side !== side) throw createCommentError(comment, 'spans both sides. Give one side, or a `quote`.');
  if (start_line > line) throw createCommentError(comment, 'ends before it starts. Give the lower line first.');
  const path = posix.normalize(comment.path);
  const { base, commit } = await resolveDiffRange(git, run, revision);
  const change = side === 'old' ? (await listFileChanges(git, base, commit)).find((file) => file.path === path) : null;
  const source = side === 'old' ? base : commit;
  const text = await readFileAtCommit(git, source, change?.oldPath ?? path);
  const hint = `\`forman review ${run.ticket.id}\` shows the paths and line numbers.`;
  if (text === null) throw createCommentError(comment, `names no file of commit ${shortenCommit(source)}. ${hint}`);
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  if (line > lines.length) throw createCommentError(comment, `is past the last line, ${lines.length}. ${hint}`);
  return { ...comment, path, commit, quote: stripControlCharacters(formatQuote(lines.slice(start_line - 1, line))) };
}

/** Returns the text of one `feedback` command for `note` and `comments`. Throws if it is invalid or too long. */
export async function composeFeedback(
  context: ClientContext,
  ticket: string,
  note: string,
  comments: LineCommentInput[],
): Promise<string> {
  if (comments.length === 0) return note;
  const [git, run] = [
    createCheckoutGit(context),
    readRun(context, resolveTaskReference(context.workspace, ticket).ticket),
  ];
  const head = await findDiffCommit(git, run);
  const quotedComments: LineComment[] = [];
  for (const comment of comments) {
    const { quote, body } = comment;
    const commit = comment.commit ?? head;
    if (!body.trim()) throw createCommentError(comment, 'is empty. Say what should change.');
    if (!commit || !head) throw createCommentError(comment, `has no diff, because ${run.ticket.id} has no branch yet.`);
    quotedComments.push(
      quote === undefined ? await quoteComment(git, run, commit, comment) : { ...comment, commit, quote },
    );
  }
  const text = formatReviewFeedback(note, quotedComments, head);
  if (text.length <= MAX_MESSAGE_LENGTH) return text;
  throw new UserError(
    'bad_input',
    `With the quoted code, the feedback has ${text.length} characters, and the limit is ${MAX_MESSAGE_LENGTH}. Nothing was sent. Shorten it, or send it in two rounds.`,
  );
}
