import type { ChangeType } from '../commit/change-type.js';
import type { Task } from '../task/task.js';
import { formatCodeBlock, joinParagraphs, stripControlCharacters, truncateMiddle } from '../text.js';
import type { Entry, ReportVerdict, Section, Span, Tone } from './document.js';
import { createReplyEntry } from './entries.js';
import { escapeClosingKeywords, renderInlineMarkdown } from './markdown-inline.js';
import type { ReviewReport } from './report.js';
import type { VerifiedFacts } from './template/claims.js';
import { fillTemplate, type ParsedTemplate, parseTemplate } from './template/fill-template.js';

export const MAX_BODY_LENGTH = 60_000;
const MAX_REASON_LENGTH = 500;

/** Truncation limits. `backgroundEntryCount` applies to `BACKGROUND_TOPICS`, and `entryCount` to all other sections. */
interface SizeLimits {
  outputLength: number;
  textLength: number;
  backgroundEntryCount: number;
  entryCount: number;
}

/** Tried in order until the body is shorter than `MAX_BODY_LENGTH`. The last level fits any report. */
const SIZE_LIMIT_LEVELS: SizeLimits[] = [
  { outputLength: 3000, textLength: 4000, backgroundEntryCount: Infinity, entryCount: Infinity },
  { outputLength: 800, textLength: 1000, backgroundEntryCount: Infinity, entryCount: Infinity },
  { outputLength: 800, textLength: 500, backgroundEntryCount: 20, entryCount: Infinity },
  { outputLength: 0, textLength: 300, backgroundEntryCount: 10, entryCount: 50 },
  { outputLength: 0, textLength: 200, backgroundEntryCount: 3, entryCount: 15 },
  { outputLength: 0, textLength: 120, backgroundEntryCount: 0, entryCount: 2 },
];

const BACKGROUND_TOPICS: Section['topic'][] = ['tasks', 'findings', 'choices', 'proof'];
const TESTING_TOPICS: Section['topic'][] = ['checks', 'proof', 'plan'];
const TONE_ICONS: Record<Tone, string> = { good: '✅ ', warn: '⚠️ ', bad: '❌ ', plain: '' };
const TRUNCATION_NOTE =
  'Some detail was left out to fit the size limit. The page `packet.html` in the run’s directory has the full report.';

function renderWithinLimit(render: (limits: SizeLimits) => string): string {
  let body = '';
  for (const limits of SIZE_LIMIT_LEVELS) {
    body = `${escapeClosingKeywords(joinParagraphs(render(limits), limits !== SIZE_LIMIT_LEVELS[0] && TRUNCATION_NOTE))}\n`;
    if (body.length < MAX_BODY_LENGTH) break;
  }
  return body;
}

function renderEntry({ tone, label, text, detail, output }: Entry, limits: SizeLimits): string {
  const line = `${TONE_ICONS[tone]}**${label}${label.endsWith('?') ? '' : ':'}** ${renderInlineMarkdown(text, limits.textLength)}`;
  const detailText = renderInlineMarkdown([detail ?? ''], limits.textLength);
  const outputText = tone === 'bad' && limits.outputLength > 0 ? stripControlCharacters(output ?? '').trim() : '';
  const lines = [
    line,
    detailText && `> ${detailText}`,
    outputText && formatCodeBlock(truncateMiddle(outputText, limits.outputLength)),
  ];
  return `- ${lines.filter(Boolean).join('\n').replaceAll('\n', '\n  ')}`;
}

function renderList(entries: Entry[], maxEntries: number, limits: SizeLimits): string {
  // Entries with a `bad` or `warn` tone are dropped last.
  const getSeverityRank = ({ tone }: Entry): number => ['warn', 'bad'].indexOf(tone);
  const shownEntries = new Set(
    entries.toSorted((a, b) => getSeverityRank(b) - getSeverityRank(a)).slice(0, maxEntries),
  );
  const lines: string[] = [];
  let length = 0;
  for (const entry of entries.filter((candidate) => shownEntries.has(candidate))) {
    // `renderWithinLimit` will discard an oversized body, so the remaining entries need not be rendered.
    if (length >= MAX_BODY_LENGTH) break;
    const line = renderEntry(entry, limits);
    lines.push(line);
    length += line.length;
  }
  if (shownEntries.size < entries.length) lines.push(`- … ${entries.length - shownEntries.size} not shown`);
  return lines.join('\n');
}

function renderSection({ topic, title, intro, entries }: Section, limits: SizeLimits, inTemplate = false): string {
  const maxEntries = BACKGROUND_TOPICS.includes(topic) ? limits.backgroundEntryCount : limits.entryCount;
  // Inside a template, use bold text: a heading would break the template's outline.
  const heading = inTemplate ? `**${title}**` : `### ${title}`;
  return joinParagraphs(
    heading,
    renderInlineMarkdown(intro, limits.textLength),
    renderList(entries, maxEntries, limits),
  );
}

function renderVerdict({ tone, headline, reasons, explanation }: ReportVerdict): string {
  const reasonText = reasons.map(({ message }) => renderInlineMarkdown([message], MAX_REASON_LENGTH)).join(' ');
  return `${TONE_ICONS[tone]}**${headline}.** ${joinParagraphs(reasonText, renderInlineMarkdown(explanation, Infinity))}`;
}

function renderBody(
  report: ReviewReport,
  template: ParsedTemplate,
  details: ChangeDetails,
  limits: SizeLimits,
): string {
  const { id, title, url } = report.ticket;
  const { slots, startsWithSummary } = template;
  const renderText = (spans: Span[]): string => renderInlineMarkdown(spans, limits.textLength);
  const renderSections = (isSelected: (topic: Section['topic']) => boolean, inTemplate: boolean): string =>
    joinParagraphs(
      ...report.sections
        .filter(({ topic }) => isSelected(topic))
        .map((section) => renderSection(section, limits, inTemplate)),
    );
  const ticket = renderText(['Ticket: ', { link: id, url }, ' — ', title]);
  const summary = renderText(report.opening) || renderText([title]);
  const isReady = report.verdict.tone === 'good';
  const verdict = renderVerdict(report.verdict);
  const opening = joinParagraphs(
    summary,
    !slots.has('ticket') && ticket,
    isReady && verdict,
    renderSections((topic) => topic === 'attention', startsWithSummary),
  );
  const content = {
    ticket,
    summary: startsWithSummary ? opening : summary,
    changes: renderSections((topic) => topic === 'tasks', true) || summary,
    motivation: renderText([title]),
    testing: renderSections((topic) => TESTING_TOPICS.includes(topic), true),
    type: details.type ? `\`${details.type}\`` : '',
    authorship: 'Coding agents wrote this change, directed by forman.',
  };
  const filledTemplate = fillTemplate(template, content, details.facts);
  const isShown = (topic: Section['topic']): boolean =>
    topic === 'summary' ||
    topic === 'attention' ||
    (slots.has('changes') && topic === 'tasks') ||
    (slots.has('testing') && TESTING_TOPICS.includes(topic));
  return joinParagraphs(
    !isReady && verdict,
    !startsWithSummary && joinParagraphs(opening, filledTemplate && '---'),
    filledTemplate,
    renderSections((topic) => !isShown(topic), false),
    '---',
    renderInlineMarkdown([['Prepared by forman', ...report.statistics].join(' · ')], Infinity),
  );
}

/** What a template may ask about a change, beyond its report. */
export interface ChangeDetails {
  type?: ChangeType;
  facts: VerifiedFacts;
}

/** Renders the pull request body. It starts with what changed and why, unless the verdict is less than ready. */
export function renderPullRequestBody(
  report: ReviewReport,
  template: string | null,
  details: ChangeDetails = { facts: { claims: [], passedCommands: [] } },
): string {
  const parsedTemplate = parseTemplate(template ?? '');
  return renderWithinLimit((limits) => renderBody(report, parsedTemplate, details, limits));
}

/** Renders the comment that is posted after a fix round for feedback, CI failures or conflicts. */
export function renderPullRequestReply(report: ReviewReport, completedTasks: Task[]): string {
  const getSectionEntries = (sectionTopic: Section['topic']): Entry[] =>
    report.sections.find(({ topic }) => topic === sectionTopic)?.entries ?? [];
  const failures = getSectionEntries('attention').filter(({ tone }) => tone === 'bad');
  const passed = getSectionEntries('checks').filter(({ label }) => label === 'Passed' || label === 'Flaky');
  return renderWithinLimit((limits) =>
    joinParagraphs(
      renderVerdict(report.verdict),
      renderList([...completedTasks.map(createReplyEntry), ...failures, ...passed], limits.entryCount, limits),
    ),
  );
}
