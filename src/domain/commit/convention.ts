/** `typed` is `type(scope): subject`, as in Conventional Commits. `plain` has no prefix. */
export type SubjectPrefix =
  'typed' | 'area' | 'bracketedArea' | 'ticketColon' | 'ticketSpace' | 'ticketBrackets' | 'plain';

/** How a repository writes its commit messages, according to its history and its settings. */
export interface CommitConvention {
  /** Null if subjects follow no convention. */
  prefix: SubjectPrefix | null;
  /** The notation of a leading gitmoji. */
  emoji: 'code' | 'character' | null;
  /** Of the text after the prefix. `lower` applies to every letter, and the others to the first. */
  letterCase: 'capitalized' | 'uncapitalized' | 'lower';
  /** If true, `letterCase` also applies to a leading acronym or identifier. */
  isCaseEnforced: boolean;
  hasFullStop: boolean;
  /** The allowed types, most used first. */
  types: string[];
  /** The known scopes or areas, most used first. */
  scopes: string[];
  /** `ticket` means that the scope is the ticket's id. */
  scopeUsage: 'optional' | 'required' | 'forbidden' | 'ticket';
  allowsOtherScopes: boolean;
  allowsBreakingMark: boolean;
  maxHeaderLength: number;
  /** Of the header without its prefix. */
  maxSubjectLength: number;
  maxBodyLineLength: number;
  minBodyLength: number;
  requiresReference: boolean;
  hasSignOff: boolean;
  /** Linters exempt merge commits by default. */
  appliesToMerges: boolean;
  /** Recent subjects that follow the convention. */
  examples: string[];
}

/** The limit of commitlint's conventional configuration for the header, the body and the footer. */
export const MAX_LINE_LENGTH = 100;
export const PREFERRED_LINE_LENGTH = 72;

export const NO_CONVENTION: CommitConvention = {
  prefix: null,
  emoji: null,
  letterCase: 'uncapitalized',
  isCaseEnforced: false,
  hasFullStop: false,
  types: [],
  scopes: [],
  scopeUsage: 'optional',
  allowsOtherScopes: true,
  allowsBreakingMark: true,
  maxHeaderLength: MAX_LINE_LENGTH,
  maxSubjectLength: MAX_LINE_LENGTH,
  maxBodyLineLength: MAX_LINE_LENGTH,
  minBodyLength: 0,
  requiresReference: false,
  hasSignOff: false,
  appliesToMerges: false,
  examples: [],
};
