import { joinParagraphs } from '../../text.js';
import { isGeneralHeading, isVerifiedClaim, isVerifiedKind, type VerifiedFacts } from './claims.js';
import { findHeadingSlot, findInstructionSlot, type TemplateSlot } from './slots.js';
import { splitTemplate, type TemplateLine, type TemplateSection } from './split-template.js';

export interface ParsedTemplate {
  sections: (TemplateSection & { slot?: TemplateSlot })[];
  /** The slots that the template has a place for. */
  slots: Set<TemplateSlot>;
  /** The line, such as "Fixes #", that the reference to the ticket replaces. */
  ticketLine: TemplateLine | undefined;
  /** True if a reader sees nothing but headings before the summary. */
  startsWithSummary: boolean;
}

const CHECKBOX = /^(\s*(?:[-*+]|\d+[.)])\s+\[)[ xX](\]\s+)(.*)$/;
const ISSUE_PLACEHOLDER =
  /^(?=.*[#:])\s*([-*] )?\**(fix(es)?|close[sd]?|resolves?|refs?|related( to| issue)?|issue( number)?|ticket|jira)\**:?\**\s*(#\s*(<!--.*-->|[(<[{].*[)>\]}]|x+|n+|0+|\?+|\.{3}|_+|issue\w*|\w*number)?|N\/A|<!--.*-->)?\s*\.?$/i;
/** The start of a paragraph that asks for the section's content. */
const INSTRUCTION =
  /^[\s>*_[(<-]*(please |briefly )*(include an? |describe|explain|summari[sz]e|insert|provide|enter|replace this|add an? (short |brief )?(description|summary)|what does this|why is this|an? (clear|short|brief) )/i;
const LIST_ITEM = /^\s*([-*+]|\d+[.)])\s/;
const RULE = /^\s*([-*_]\s*){3,}$/;
const MAX_LINE_LENGTH = 1000;

const isBlank = ({ text }: TemplateLine): boolean => text.trim() === '';
const matchesProse = (line: TemplateLine, pattern: RegExp): boolean =>
  line.kind === 'prose' && line.text.length <= MAX_LINE_LENGTH && pattern.test(line.text);

/** Assigns each slot to the first section that asks for it. A heading takes precedence over a comment. */
export function parseTemplate(template: string): ParsedTemplate {
  const sections: ParsedTemplate['sections'] = splitTemplate(template);
  const slots = new Set<TemplateSlot>();
  const assignSlots = (findSlot: (section: TemplateSection) => TemplateSlot | undefined): void => {
    for (const section of sections.filter(({ slot }) => !slot)) {
      const slot = findSlot(section);
      if (!slot || slots.has(slot)) continue;
      section.slot = slot;
      slots.add(slot);
    }
  };
  assignSlots(({ heading }) => findHeadingSlot(heading));
  // A second such heading, as in "Summary" and "Changes", asks for the details.
  assignSlots(({ heading }) => (findHeadingSlot(heading) === 'summary' ? 'changes' : undefined));
  assignSlots(({ heading, lines }) => {
    const comments = lines.flatMap(({ kind, text }) => (kind === 'comment' ? [text] : []));
    return heading ? findInstructionSlot(comments.join(' ')) : undefined;
  });
  const ticketSections = sections.filter(({ slot }) => !slots.has('ticket') || slot === 'ticket');
  const ticketLine = ticketSections.flatMap(({ lines }) => lines).find((line) => matchesProse(line, ISSUE_PLACEHOLDER));
  if (ticketLine) slots.add('ticket');
  const firstSection = sections.find(
    ({ slot, lines }) => slot || lines.some((line) => !isBlank(line) && ['prose', 'code'].includes(line.kind)),
  );
  return { sections, slots, ticketLine, startsWithSummary: firstSection?.slot === 'summary' };
}

/** Comments stay, because nobody sees them and bots may look for them. */
function removeInstructions(lines: TemplateLine[], ticketLine: TemplateLine | undefined): TemplateLine[] {
  let isInInstruction = false;
  return lines.filter((line) => {
    const isText = line.kind === 'prose' && !isBlank(line) && line !== ticketLine && !CHECKBOX.test(line.text);
    isInInstruction = isText && !line.text.includes('<!--') && (isInInstruction || matchesProse(line, INSTRUCTION));
    return !isInInstruction && !matchesProse(line, /^\s*([-*]|\d\.|\.{3}|TODO|TBD)\s*$/);
  });
}

/** Also clears a box that the template has ticked. A nested box stays clear, because its parent qualifies it. */
function setCheckbox(lines: TemplateLine[], index: number, isVerified: (label: string) => boolean): string {
  const { kind, text = '' } = lines[index] ?? {};
  const [, start = '', end, label] = (kind === 'prose' && CHECKBOX.exec(text)) || [];
  if (label === undefined) return text;
  const firstItem = lines.find((line) => matchesProse(line, LIST_ITEM))?.text ?? text;
  const isNested = start.search(/\S/) >= firstItem.search(/\S/) + 2;
  // The label continues until the next item or blank line.
  const endIndex = lines.findIndex(
    (line, lineIndex) => lineIndex > index && (line.kind !== 'prose' || isBlank(line) || LIST_ITEM.test(line.text)),
  );
  const continuation = lines.slice(index + 1, endIndex === -1 ? undefined : endIndex).map((line) => line.text);
  return `${start}${!isNested && isVerified([label, ...continuation].join(' ')) ? 'x' : ' '}${end}${label}`;
}

/** Returns `template` with each slot's `content`, and with only those boxes ticked that `facts` support. */
export function fillTemplate(
  { sections, ticketLine }: ParsedTemplate,
  content: Record<TemplateSlot, string>,
  facts: VerifiedFacts,
): string {
  const texts = sections.map(({ slot, heading, lines: allLines }) => {
    const hasChoices = allLines.some((line) => matchesProse(line, CHECKBOX));
    const isAnsweredInPlace = (slot === 'ticket' && ticketLine) || (slot === 'type' && hasChoices);
    const answer = slot && !isAnsweredInPlace ? content[slot] : '';
    const isUnusedPlaceholder = (line: TemplateLine): boolean =>
      line !== ticketLine && line.text.includes('#') && matchesProse(line, ISSUE_PLACEHOLDER);
    const usedLines = allLines.filter((line) => !isUnusedPlaceholder(line));
    const lines = answer ? removeInstructions(usedLines, ticketLine) : usedLines;
    const isVerified = (label: string): boolean =>
      slot === 'type' ? isVerifiedKind(label, facts) : isGeneralHeading(heading) && isVerifiedClaim(label, facts);
    const lineTexts = lines.map((line, index) =>
      line === ticketLine ? content.ticket : setCheckbox(lines, index, isVerified),
    );
    // The answer precedes the ticket's reference, and the rule that ends the section.
    const isClosing = (line: TemplateLine): boolean => isBlank(line) || line === ticketLine || matchesProse(line, RULE);
    const answerIndex = answer ? lines.findLastIndex((line) => !isClosing(line)) + 1 : lines.length;
    const [before, after] = [lineTexts.slice(0, answerIndex), lineTexts.slice(answerIndex)];
    return joinParagraphs(before.join('\n').replace(/^\n+/, '').trimEnd(), answer, after.join('\n').trim());
  });
  return joinParagraphs(...texts);
}
