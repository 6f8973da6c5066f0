export interface ProofTicket {
  title: string;
  description: string;
  labels: string[];
}

const REFACTOR_LABEL = /^((type|kind)\s*[:/]\s*)?(refactor(ing)?|no[ -]behaviou?r(al)?[ -]change)$/i;
const BEHAVIOUR_LABEL = /^((type|kind)\s*[:/]\s*)?(bug|defect|regression|feature|enhancement)$/i;
/** Excludes `refactor!:`, which marks a breaking change, and titles in which the word is the subject. */
const REFACTOR_TITLE =
  /^((chore|cleanup)(\(.*?\))?:\s*)?([[(]refactor(ing)?[\])]|refactor(ing)?(\(.*?\))?:|refactor(ing of)?\s(?!(broke|breaks|caused?s?|introduced)\b))|[[(]refactor(ing)?[\])]$/i;
const BEHAVIOUR_VERB = '(fix|add|support|implement|allow|prevent|handle|reject|return|stop)';
const ADDITIONAL_CHANGE = new RegExp(`(\\b(and|to|then|also)|[,;+&])\\s+${BEHAVIOUR_VERB}\\b`, 'i');
const BEHAVIOUR_TITLE = new RegExp(`^(${BEHAVIOUR_VERB}|feat|bug)\\b(?!.*\\b(typos?|comments?|lint|types?)\\b)`, 'i');

const BEHAVIOUR = '((observable|external|functional|user-visible|runtime) )?(behaviou?r(al)?|functional(ity)?)';
const NO_CHANGE = `(no ${BEHAVIOUR} changes?|no changes? (in|of|to) ${BEHAVIOUR})( (is |are )?(intended|expected))?`;
/** Each must match a whole clause, because "no behaviour change for other users" describes a change of behaviour. */
const REFACTOR_CLAUSE = new RegExp(
  `^(${[
    '((this|it)( ticket| change)? is )?(just |only |purely )?(an? )?(pure |plain |internal )?refactor(ing)?( only)?',
    `(there (is|are|should be|must be) |.* with )?${NO_CHANGE}`,
    `(the |its )?${BEHAVIOUR} ((must|should|does|will) not change|((must|should|will) )?(is |be |stays? |remains? )?(exactly )?(the same|unchanged|identical))`,
    `(.* without changing|(this|it) (must|should|does) not change|do not change) (its |the |any )?${BEHAVIOUR}`,
    `(this|it) changes no ${BEHAVIOUR}`,
  ].join('|')})$`,
  'i',
);
/** After one of these, a clause describes only a part of the behaviour. */
const QUALIFIER =
  /\b(if|when|unless|otherwise|other|else|except|apart|besides|beyond|default|without the|for (existing|valid|all))\b/i;

function hasRefactorStatement(text: string): boolean {
  return text
    .split(/[.!](?:\s|$)|[\r\n]/)
    .filter((sentence) => sentence.length < 500 && !QUALIFIER.test(sentence))
    .flatMap((sentence) => sentence.split(/[,;:()—]|\s-\s/))
    .some((clause) => REFACTOR_CLAUSE.test(clause.replace(/^[\s>*_-]*(\[.\])?|[*_]/g, '').trim()));
}

/** True if the ticket itself says that it preserves behaviour, and asks for nothing that contradicts this. */
export function isRefactorTicket({ title, description, labels }: ProofTicket): boolean {
  const trimmedTitle = title.trim();
  if (labels.some((label) => BEHAVIOUR_LABEL.test(label.trim()))) return false;
  if (BEHAVIOUR_TITLE.test(trimmedTitle) || ADDITIONAL_CHANGE.test(trimmedTitle)) return false;
  return (
    labels.some((label) => REFACTOR_LABEL.test(label.trim())) ||
    REFACTOR_TITLE.test(trimmedTitle) ||
    hasRefactorStatement(`${trimmedTitle}\n${description}`)
  );
}

/** True if the ticket says that it fixes a defect, which no refactor can do. */
export function isBugFixTicket({ title, labels }: Omit<ProofTicket, 'description'>): boolean {
  const hasBugTitle = /^(fix|bug)\b/i.test(title.trim()) && BEHAVIOUR_TITLE.test(title.trim());
  return hasBugTitle || labels.some((label) => /\b(bug|defect|regression)$/i.test(label.trim()));
}

const CHECK_NOUN = '(tests?|specs?|suite|checks?|CI)';
const FAILING_TEST_PATTERN = new RegExp(
  `\\b(failing|broken|red)\\s+(\\S+\\s+){0,2}${CHECK_NOUN}\\b|\\b${CHECK_NOUN}\\b\\S*\\s+(\\S+\\s+){0,4}(fails?|failing|failures?|broken|red|pass again)\\b`,
  'i',
);
/** These ask for a new test. They do not report an existing failure. */
const NEW_TEST_REQUEST = /\b(add|write|include|with)\b[^.\n]{0,40}\b(tests?|specs?)\b[^.\n]*/gi;

/** True if the ticket reports that a test of the base fails. */
export function mentionsFailingTest({ title, description }: ProofTicket): boolean {
  return (
    FAILING_TEST_PATTERN.test(`${title}\n${description}`.replace(NEW_TEST_REQUEST, '')) ||
    new RegExp(`^(make\\b.*\\b${CHECK_NOUN}\\b.*\\b(pass|green)|fix (the )?${CHECK_NOUN}$)`, 'i').test(title.trim())
  );
}
