/** A statement that forman can verify about a branch. */
export type Claim =
  | 'testsPass'
  | 'testsAdded'
  | 'regressionProven'
  | 'lintPasses'
  | 'typesPass'
  | 'formatPasses'
  | 'buildPasses'
  | 'hasChangeset'
  | 'hasChangelogEntry'
  | 'editsChangelogFile'
  | 'isSignedOff'
  | 'isBugFix'
  | 'isFeature'
  | 'isDocumentationOnly';

export interface VerifiedFacts {
  claims: Claim[];
  /** The checks that passed on the published commit. */
  passedCommands: string[];
}

interface Topic {
  claim: Claim;
  /** The label is about the topic if it has a word of each list. */
  triggers: string[];
  /** The other words that the label may then have. */
  vocabulary?: string;
}

const PASS_WORDS = 'pass passes passed passing run ran runs succeed succeeds successfully green clean';
const TEST_WORDS = 'test tests';
const ADD_WORDS = 'add adds added include includes included written wrote write exist created generated';
const UPDATE_WORDS = `${ADD_WORDS} update updated`;
const TOPICS: Topic[] = [
  { claim: 'testsPass', triggers: [TEST_WORDS, PASS_WORDS], vocabulary: 'unit automated existing suite' },
  {
    claim: 'testsAdded',
    triggers: [TEST_WORDS, ADD_WORDS],
    vocabulary: 'unit automated bug fix fixes feature features',
  },
  {
    claim: 'regressionProven',
    triggers: [TEST_WORDS, 'prove proves cover covers covering covered without regression demonstrate'],
    vocabulary: 'fix effective feature works but by correct behavior behaviour functionality',
  },
  {
    claim: 'lintPasses',
    triggers: ['lint lints linter linters linting linted', `${PASS_WORDS} linted`],
    vocabulary: 'check checks',
  },
  {
    claim: 'typesPass',
    triggers: ['type types typecheck typechecks', PASS_WORDS],
    vocabulary: 'check checks checking',
  },
  {
    claim: 'formatPasses',
    triggers: ['format formatting formatter formatted', `${PASS_WORDS} formatted`],
    vocabulary: 'check checks',
  },
  { claim: 'buildPasses', triggers: ['build builds compiles', `${PASS_WORDS} builds compiles`] },
  {
    claim: 'hasChangeset',
    triggers: ['changeset changesets'],
    vocabulary: `${ADD_WORDS} file generate run ran running npx npm pnpm yarn exec`,
  },
  {
    claim: 'hasChangelogEntry',
    triggers: ['changelog news newsfragment'],
    vocabulary: `${UPDATE_WORDS} entry fragment file`,
  },
  { claim: 'editsChangelogFile', triggers: ['changelog', 'md rst'] },
  { claim: 'isSignedOff', triggers: ['signed sign', 'off', 'commit commits dco'], vocabulary: 'every each by git s' },
];
const NEUTRAL_WORDS = `i ve have has had been is are was were do does a an the my this that these it its all new and or
  for to of in with where when if as relevant appropriate ideally please ensure make made sure
  locally local change changes pr code project using via`;

/** A kind of change, which is the whole label apart from its explanation. */
const KIND_PATTERNS: [Claim, RegExp][] = [
  ['isBugFix', /^(bug ?fix(es)?|fix|bug)$/],
  ['isFeature', /^(new )?feat(ure)?$/],
  ['isDocumentationOnly', /^doc(s|umentation)( (content )?(only|update|changes?))?$/],
];
/** An explanation with one of these words names a special case of the kind. */
const KIND_QUALIFIER = /(?<!non.?)breaking|\b(security|major|minor|urgent|critical|performance)\b/i;
/** Phrases that add nothing to a claim, though their words do elsewhere. */
const NEUTRAL_PHRASE =
  /\b(if|where|when|as) (applicable|necessary|needed)\b|(?<=\badd(ed)?) ?(\/|or|and\/or) ?updated?\b|\bupdated? ?(\/|or) ?(?=add)|\bfails?(?= without\b)/gi;
/** A negation by symbol, a list that follows, or a claim of full coverage. */
const UNVERIFIABLE_LABEL = /[❌✗✘🚫⛔]|~~|:\W*$|^(?=.*\bcover).*\ball\b/iu;
/** The words of a heading that leaves the meaning of its boxes as it is, unlike "Windows" or "Manual tests". */
const GENERAL_HEADING_WORDS = `checklist checklists check checks list pull request merge before pre submitting submit
  submission submissions requesting asking review ready author authors contributor contributors developer final general
  quality requirements tasks todo definition done you your don t please delete confirm following template
  test tests testing tested plan how verification validation documentation docs changeset changesets changelog
  description summary`;
const MAX_LABEL_LENGTH = 300;

const toWords = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
const normalizeCommand = (command: string): string => command.trim().replace(/^(npm|pnpm|yarn) run /, '$1 ');

const GENERAL_HEADING_WORD_SET = new Set(toWords(`${GENERAL_HEADING_WORDS} ${NEUTRAL_WORDS}`));

/** True unless `heading` may restrict its boxes to a platform, a component or another person. */
export function isGeneralHeading(heading: string): boolean {
  return toWords(heading.replace(/:[a-z_]+:|<!--.*|\d/g, '')).every((word) => GENERAL_HEADING_WORD_SET.has(word));
}

/** True if `label`, which is one of the choices for the type of change, names a kind that is verified. */
export function isVerifiedKind(label: string, { claims }: VerifiedFacts): boolean {
  const [name = ''] = label.replace(/:[a-z_]+:/g, '').split(/[(:—–]| - /);
  if (KIND_QUALIFIER.test(label)) return false;
  return KIND_PATTERNS.some(([claim, pattern]) => claims.includes(claim) && pattern.test(toWords(name).join(' ')));
}

/**
 * True if forman has verified everything that `label` says. Any unknown word, such as "manually", "CI", "coverage" or
 * "not", makes it another claim.
 */
export function isVerifiedClaim(label: string, { claims, passedCommands }: VerifiedFacts): boolean {
  if (label.length > MAX_LABEL_LENGTH) return false;
  const text = label.replace(/\]\([^)]*\)|<!--.*?-->/g, '').replace(NEUTRAL_PHRASE, ' ');
  if (UNVERIFIABLE_LABEL.test(text)) return false;
  const isPassed = (command: string): boolean =>
    passedCommands.map(normalizeCommand).includes(normalizeCommand(command));
  const codeSpans = [...text.matchAll(/`([^`]*)`/g)].map(([, code = '']) => code);
  const otherSpans = codeSpans.filter((code) => !isPassed(code));
  // Only the command or the file of a changelog or a sign-off may be quoted without having run.
  if (!otherSpans.every((code) => /change(set|log)|^(git commit -s|signed-off-by:?)$/i.test(code))) return false;
  const words = toWords([text.replace(/`[^`]*`/g, ' '), ...otherSpans].join(' '));
  const topics = TOPICS.filter(({ triggers }) =>
    triggers.every((list) => toWords(list).some((word) => words.includes(word))),
  );
  const hasPassedCommand = otherSpans.length < codeSpans.length;
  const knownWords = new Set(
    [
      NEUTRAL_WORDS,
      hasPassedCommand ? PASS_WORDS : '',
      ...topics.flatMap(({ triggers, vocabulary = '' }) => [...triggers, vocabulary]),
    ].flatMap(toWords),
  );
  return (
    (topics.length > 0 || hasPassedCommand) &&
    topics.every(({ claim }) => claims.includes(claim)) &&
    words.every((word) => knownWords.has(word))
  );
}
