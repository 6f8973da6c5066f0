import { shortenCommit, stripControlCharacters, toSingleLine } from '../text.js';
import { type Entry, joinSpans, type Section, type Span, sanitizeHttpUrl, splitCodeSpans } from './document.js';
import { PAGE_STYLE } from './page-style.js';
import type { ReviewReport } from './report.js';

const CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const HTML_ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

function escapeHtml(text: string): string {
  return stripControlCharacters(text).replace(/[&<>"']/g, (character) => HTML_ENTITIES[character] ?? '');
}

function renderSpan(span: Span): string {
  if (typeof span === 'string') {
    return splitCodeSpans(span)
      .map((part) => (typeof part === 'string' ? escapeHtml(part) : renderSpan(part)))
      .join('');
  }
  if ('code' in span) return `<code>${escapeHtml(span.code)}</code>`;
  if ('commit' in span) return `<code>${escapeHtml(shortenCommit(span.commit))}</code>`;
  const url = sanitizeHttpUrl(span.url);
  return url ? `<a href="${escapeHtml(url)}">${escapeHtml(span.link)}</a>` : escapeHtml(span.link);
}

function renderSpans(spans: Span[]): string {
  return spans.map(renderSpan).join('');
}

function renderEntry({ tone, label, text, detail, output }: Entry): string {
  const detailHtml = detail ? `<p class="detail" dir="auto">${renderSpans([detail])}</p>` : '';
  const outputHtml = output?.trim()
    ? `<details${tone === 'bad' ? ' open' : ''}><summary>Output</summary><pre tabindex="0">${escapeHtml(output.trimEnd())}</pre></details>`
    : '';
  return `<li><span class="label ${tone}">${escapeHtml(label)}</span><div><p dir="auto">${renderSpans(text)}</p>${detailHtml}${outputHtml}</div></li>`;
}

function renderSection({ topic, title, intro, entries }: Section): string {
  const introHtml = intro.length > 0 ? `<p class="lead" dir="auto">${renderSpans(intro)}</p>` : '';
  const listHtml = entries.length > 0 ? `<ul>\n${entries.map(renderEntry).join('\n')}\n</ul>` : '';
  return `<section id="${topic}">\n<h2>${escapeHtml(title)}</h2>\n${introHtml}${listHtml}\n</section>`;
}

/**
 * Renders a self-contained HTML page with no scripts or external resources. Unlike the pull request body, it is never
 * truncated.
 */
export function renderReviewReportPage(report: ReviewReport, pullRequestUrl: string | null): string {
  const { ticket, branch, verdict, sections, statistics } = report;
  const pullRequestLink: Span[][] = sanitizeHttpUrl(pullRequestUrl)
    ? [[{ link: 'Pull request', url: pullRequestUrl }]]
    : [];
  const headerSpans = joinSpans(
    [[{ link: ticket.id, url: ticket.url }], ...pullRequestLink, [{ code: branch }]],
    ' · ',
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>${escapeHtml(toSingleLine(`${ticket.id}: ${ticket.title}`))}</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<main>
<header>
<p class="meta">${renderSpans(headerSpans)}</p>
<h1 dir="auto">${renderSpans([ticket.title])}</h1>
<p class="meta">${escapeHtml(statistics.join(' · '))}</p>
</header>
<section class="verdict ${verdict.tone}">
<h2>${escapeHtml(verdict.headline)}</h2>
${verdict.reasons.map(({ message }) => `<p class="reason" dir="auto">${renderSpans([message])}</p>\n`).join('')}<p>${renderSpans(verdict.explanation)}</p>
</section>
${sections.map(renderSection).join('\n')}
</main>
</body>
</html>
`;
}
