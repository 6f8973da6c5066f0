import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { renderReviewReportPage } from '../../../../src/domain/review-report/html.js';
import {
  MAX_BODY_LENGTH,
  renderPullRequestBody,
  renderPullRequestReply,
} from '../../../../src/domain/review-report/markdown.js';
import { buildReviewReport } from '../../../../src/domain/review-report/report.js';
import { createFailingRun, createPassingRun, NOW } from './fixtures.js';

const FRAGMENTS = [
  ...[
    '<script>',
    '<img src=x>',
    '<!--',
    '</code>',
    '"',
    '&#64;',
    '&lt;',
    '![a](//x.example)',
    '[a]: b',
    '[^1]',
    '[ ] ',
  ],
  ...['`', '``', '```', '~~~', '\\', '*', '**', '_', '__', '|', '|-|', '# ', '> ', '- ', '1. ', '---', '===', '!'],
  ...['\n', '\r', '\n\n', '    ', '\t', ' ', '\u001b[2J', '\u202e', '\u2028', 'a', 'é'],
  ...['@team', 'a@x.example', 'http://x.example/', 'www.x.example', 'javascript:a', 'fixes #1', 'Closes ', 'ENG-2'],
];
const untrustedText = fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 12 }).map((fragments) => fragments.join(''));
const UNTRUSTED_FIELDS = new Set(
  'title goal log summary criterion evidence step command output path file question answer branch assumptions weakened'.split(
    ' ',
  ),
);

/** Creates a run that fills every report section. `nextText` supplies each field that a ticket or agent controls. */
function createRunWithText(nextText: () => string) {
  const run = createFailingRun();
  return JSON.parse(JSON.stringify(run), (key, value) => {
    if (!UNTRUSTED_FIELDS.has(key) || value === null) return value;
    return Array.isArray(value) ? value.map(nextText) : nextText();
  }) as typeof run;
}

const MARKDOWN_OPTIONS = {
  allowDangerousHtml: true,
  allowDangerousProtocol: true,
  extensions: [gfm()],
  htmlExtensions: [gfmHtml()],
};
const toHtml = (markdown: string) => micromark(markdown, MARKDOWN_OPTIONS);
/** Returns the tags in `html`, except `<code>`, which untrusted text may produce. */
const extractTags = (html: string) => html.replace(/<\/?code>/g, '').match(/<[^>]*>/g);

function renderAllFormats(nextText: () => string) {
  const run = createRunWithText(nextText);
  const report = buildReviewReport(run, NOW);
  return {
    markdown: [renderPullRequestBody(report, null), renderPullRequestReply(report, run.tasks)],
    page: renderReviewReportPage(report, null),
  };
}

test('untrusted text cannot inject markup, mentions, closing keywords or control characters', () => {
  const baseline = renderAllFormats(() => 'a');
  const expectedPageTags = extractTags(baseline.page);
  const expectedMarkdownTags = baseline.markdown.map((text) => extractTags(toHtml(text)));
  const property = fc.property(fc.infiniteStream(untrustedText), fc.boolean(), (texts, prependLetter) => {
    // The added letter prevents empty text, whose element would be omitted.
    const { markdown, page } = renderAllFormats(() =>
      prependLetter ? `a${texts.next().value}` : `${texts.next().value}a`,
    );
    expect(extractTags(page)).toEqual(expectedPageTags);
    for (const [index, text] of markdown.entries()) {
      const html = toHtml(text);
      expect(extractTags(html)).toEqual(expectedMarkdownTags[index]);
      expect(html.replace(/<code>[^<]*<\/code>/g, '')).not.toMatch(/@\w/);
      expect(text).not.toMatch(/\b(fixes|closes)\W+(#\d|ENG-\d)/i);
      expect(text).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

test('the body stays below the length limit and always includes the verdict', () => {
  const fragmentArbitrary = fc.constantFrom('<', '@', '`', '`a` ', '\n', 'fix #1 ', 'word ');
  const property = fc.property(
    fragmentArbitrary,
    fc.integer({ min: 1, max: 5000 }),
    fc.integer({ min: 1, max: 40 }),
    fc.nat(90_000),
    (fragment, length, copyCount, size) => {
      const run = createRunWithText(() => `${fragment.repeat(length)}a`);
      const repeatItems = <T>(items: T[]) => Array.from({ length: copyCount }, () => items).flat();
      Object.assign(run, {
        tasks: repeatItems(run.tasks),
        answers: repeatItems(run.answers),
        reviews: repeatItems(run.reviews),
      });
      Object.assign(run.inspection ?? {}, { checks: repeatItems(run.inspection?.checks ?? []) });
      const report = buildReviewReport(run, NOW);
      const template = `## Summary\n${fragment.repeat(size)}`;
      for (const text of [renderPullRequestBody(report, template), renderPullRequestReply(report, run.tasks)]) {
        expect(text.length).toBeLessThan(MAX_BODY_LENGTH);
        expect(text).toContain('Draft');
      }
    },
  );
  fc.assert(property, { seed: 5, numRuns: 25 });
});

test.each([
  ['javascript:alert(1)', []],
  ['file:///tickets/1.md', []],
  ['https://user:pass@tracker.example/', []],
  ['https://tracker.example/a) "b"?<c>', ['https://tracker.example/a%29%20%22b%22?%3Cc%3E']],
])('the URL %s is linked only if it is HTTP or HTTPS without credentials', (url, expectedLinks) => {
  const run = createPassingRun();
  run.ticket.url = url;
  const report = buildReviewReport(run, NOW);
  const extractLinks = (html: string) => html.match(/(?<=href=")[^"]*/g) ?? [];
  expect(extractLinks(toHtml(renderPullRequestBody(report, null)))).toEqual(expectedLinks);
  expect(extractLinks(renderReviewReportPage(report, url))).toEqual([...expectedLinks, ...expectedLinks]);
});

test('the HTML page has no scripts or external resources', () => {
  const page = renderReviewReportPage(buildReviewReport(createFailingRun(), NOW), 'https://forge.example/pull/7');
  expect(page).toContain(`http-equiv="Content-Security-Policy" content="default-src 'none';`);
  expect(page).not.toMatch(/<script|<link|src=|url\(|@import/);
});
