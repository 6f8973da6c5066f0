import type { Conversation } from '../domain/conversation/conversation.js';
import { isReadOnly, type Role } from '../domain/task/role.js';
import { formatList, joinParagraphs, toSingleLine } from '../domain/text.js';
import { wrapInTag } from './sections.js';

const MAX_LISTED_FILES = 40;

export interface ContinuationInput {
  parent: Pick<Conversation, 'role' | 'cwd' | 'takeoverPath' | 'isCommitted'>;
  role: Role;
  isNewTicket: boolean;
  cwd: string;
  /** The files that differ from what the conversation last saw. */
  changedFiles: string[];
}

function renderChangedFiles(paths: string[]): string {
  if (paths.length === 0) return '';
  const listed = paths.slice(0, MAX_LISTED_FILES).map((path) => toSingleLine(path, 300));
  if (paths.length > listed.length) listed.push(`and ${paths.length - listed.length} more, so trust no earlier read`);
  return joinParagraphs(
    'These files have changed since your last turn. Read them again before you rely on them.',
    wrapInTag('changed_since_your_last_turn', formatList(listed)),
  );
}

/** Returns the text that opens a session in an earlier session's conversation. */
export function renderContinuationPreface(input: ContinuationInput): string {
  const { parent, role, isNewTicket, cwd, changedFiles } = input;
  const formerPaths = [parent.cwd, parent.takeoverPath].filter((path) => path && path !== cwd);
  const sentences = [
    'Your last answer was received. This message replaces your earlier brief, and needs an answer of its own.',
    isNewTicket
      ? "It is about another ticket, which may include the earlier one. The earlier ticket's text, notes and findings no longer apply, but your instructions still hold unless it gives others."
      : 'Instructions and context that it does not replace still hold.',
    parent.role === 'plan' && !isReadOnly(role) && 'Planning is over, and so is the rule that you only read.',
    parent.isCommitted && 'Your earlier changes are committed.',
    formerPaths.length > 0 &&
      `Your working directory is now ${cwd}. Do not read or change anything in ${formerPaths.join(' or ')}, which other work uses.`,
  ];
  return joinParagraphs(sentences.filter(Boolean).join(' '), renderChangedFiles(changedFiles));
}
