import type { Lesson } from './lesson.js';

const MAX_RULES_PER_FEEDBACK = 3;

const CODE_BLOCK = /^(`{3,})(?!`).*\n[\s\S]*?(?:^\1|$(?![\s\S]))/gm;
const QUOTED_LINE = /^ *>.*/gm;
/** A sentence's end, a blank line, a list item, or a line that starts in upper case. */
const SENTENCE_BOUNDARY = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|etc|vs)\.)\s+|\n *\n|\n *(?:[-*]|\d+\.) |\n(?=\p{Lu})/u;

const CLAUSE_START = '(?:^|[,;:–—-] )(?:(?:and|but|also|so|please|we|you),? ){0,4}';

/** "Always" and "never" count only in an instruction, since a bug report has them too: "it always fails". */
const RULE_PATTERNS = [
  new RegExp(`${CLAUSE_START}(?:always|never(?! mind)|prefer|(?:don['’]t|do not) ever)\\b`, 'i'),
  /\b(?:should|must|to) (?:always|never)\b/i,
  /\b(?:from now on|in (?:the )?future|going forward|next time|as a rule|by convention|our (?:convention|policy))\b/i,
  /\b(?:in|across|throughout) (?:this|our) (?:repo|repository|project|codebase)\b/i,
  /\bwe (?:only |(?:don['’]t|do not) )?use\b/i,
];
/** A choice of tool or a prohibition. Its wording does not tell whether it holds for other tickets. */
const INSTRUCTION_PATTERNS = [
  new RegExp(`${CLAUSE_START}(?:use|run) .{1,100}\\b(?:not|instead|rather than)\\b`, 'i'),
  new RegExp(
    `${CLAUSE_START}(?:don['’]?t|do not|must not|should(?:n['’]t| not)) (?:touch|edit|modify|change|use|add|commit|run|import|mock|forget)\\b`,
    'i',
  ),
  new RegExp(`${CLAUSE_START}(?:avoid|stop \\w+ing)\\b`, 'i'),
];
const REFERS_TO_OWN_TICKET = /\b(?:this|these|those|here|yet|for now)\b|\b(?:it|that|them)\W*$/i;
const REFERS_TO_PREVIOUS_SENTENCE = /\b(?:do (?:this|that|it|so)|(?:this|that) way)\b/i;

function classifySentence(sentence: string): Lesson['source'] | null {
  const matches = (pattern: RegExp): boolean => pattern.test(sentence);
  if (sentence.endsWith('?')) return null;
  if (RULE_PATTERNS.some(matches)) return 'feedback';
  return INSTRUCTION_PATTERNS.some(matches) && !matches(REFERS_TO_OWN_TICKET) ? 'feedback_instruction' : null;
}

/** Returns the sentences of `feedback` that state a rule for later work. Only English wording is recognised. */
export function extractRules(feedback: string): Pick<Lesson, 'text' | 'source'>[] {
  const sentences = feedback
    .replaceAll('\r', '')
    .replace(CODE_BLOCK, '')
    .replace(QUOTED_LINE, '')
    .split(SENTENCE_BOUNDARY)
    .map((sentence) => sentence.trim().replace(/\s+/g, ' '))
    // The line number of a line comment is out of date by the next ticket.
    .map((sentence) => sentence.replace(/^[-*] /, '').replace(/^([^\s:]+):\d+: /, '$1: '))
    .filter(Boolean);
  return sentences
    .flatMap((sentence, index) => {
      const source = classifySentence(sentence);
      if (!source) return [];
      const previous = REFERS_TO_PREVIOUS_SENTENCE.test(sentence) && sentences[index - 1];
      return { text: previous ? `${previous} ${sentence}` : sentence, source };
    })
    .sort((a, b) => Number(b.source === 'feedback') - Number(a.source === 'feedback'))
    .slice(0, MAX_RULES_PER_FEEDBACK);
}
