import { isBugFixTicket, isRefactorTicket, type ProofTicket } from '../verification/proof/ticket-intent.js';
import { isDocumentationFile, isTestFile, isToolingFile } from '../verification/test-files.js';

/** The types of Conventional Commits. */
export const CHANGE_TYPES = [
  'feat',
  'fix',
  'docs',
  'refactor',
  'perf',
  'test',
  'build',
  'ci',
  'style',
  'chore',
  'revert',
] as const;
export type ChangeType = (typeof CHANGE_TYPES)[number];

/** The names that commit prefixes and changelog categories give each type. */
const TYPE_NAMES: Record<ChangeType, RegExp> = {
  feat: /^((new )?feat(ures?)?|enh(ancements?)?|add(ed)?|new)$/i,
  fix: /^((bug ?|hot)?fix(e[sd])?|bugs?)$/i,
  docs: /^doc(s|umentation)?$/i,
  refactor: /^(ref|refactor(ing)?|cln|cleanup)$/i,
  perf: /^perf(ormance)?$/i,
  test: /^(tst|test(s|ing)?)$/i,
  build: /^(build|bld|deps)$/i,
  ci: /^ci$/i,
  style: /^(style|sty)$/i,
  chore: /^(chores?|maint(enance)?|mnt|misc|other|internal|trivial|changed?)$/i,
  revert: /^(revert|rev)$/i,
};

const TEXT_PATTERNS: [ChangeType, RegExp][] = [
  ['fix', /^(fix|repair|correct)\b/i],
  ['docs', /^document\b/i],
  ['refactor', /^(refactor|simplify|clean up)\b/i],
  ['test', /^(test\b|(add|write) (an? )?tests?\b)/i],
  ['perf', /^(speed up|optimi[sz]e)\b/i],
  ['chore', /^(bump|upgrade)\b/i],
];
const FEATURE_TITLE = /^(feat(ure)?|add|support|implement|introduce|allow)\b/i;
const FEATURE_LABEL = /\b(feature|enhancement)$/i;
const DEFECT_TITLE = /\b(crash(es)?|fails|broken|wrong(ly)?|incorrect(ly)?|regression|hangs|leaks|throws)\b/i;

export function parseChangeType(name: string): ChangeType | undefined {
  return CHANGE_TYPES.find((type) => TYPE_NAMES[type].test(name));
}

/** Returns the item of `names` that means `type`. */
export function findTypeName(type: ChangeType, names: string[]): string | undefined {
  return names.find((name) => parseChangeType(name) === type);
}

/** Returns the item of `names` that is nearest to `type`, or `type` if there is none. */
export function selectTypeName(type: ChangeType, names: string[]): string {
  const candidates: ChangeType[] = [type, 'chore', 'refactor', 'fix'];
  return candidates.map((candidate) => findTypeName(candidate, names)).find(Boolean) ?? names[0] ?? type;
}

export function inferTypeFromText(text: string): ChangeType | undefined {
  return TEXT_PATTERNS.find(([, pattern]) => pattern.test(text))?.[0];
}

/** Returns the type of a change to `paths`, or undefined if one of them is product code. */
export function inferTypeFromPaths(paths: string[]): ChangeType | undefined {
  if (paths.length === 0) return undefined;
  const otherPaths = paths.filter((path) => !isDocumentationFile(path));
  if (otherPaths.length === 0) return 'docs';
  if (otherPaths.every((path) => /^\.(github\/workflows\/|circleci\/|gitlab-ci)/.test(path))) return 'ci';
  if (!otherPaths.every((path) => isTestFile(path) || isToolingFile(path))) return undefined;
  return otherPaths.some(isTestFile) ? 'test' : 'chore';
}

/** Returns the type that the labels or the title of `ticket` state. */
export function inferTypeFromTicket(ticket: ProofTicket): ChangeType | undefined {
  const title = ticket.title.trim();
  if (isBugFixTicket(ticket)) return 'fix';
  if (isRefactorTicket(ticket)) return 'refactor';
  if (ticket.labels.some((label) => FEATURE_LABEL.test(label.trim()))) return 'feat';
  return (
    inferTypeFromText(title) ?? (FEATURE_TITLE.test(title) ? 'feat' : DEFECT_TITLE.test(title) ? 'fix' : undefined)
  );
}
