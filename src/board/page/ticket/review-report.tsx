import { FileCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import { type Section, type Span, sanitizeHttpUrl } from '../../../domain/review-report/document.js';
import type { ReviewReport } from '../../../domain/review-report/report.js';
import { shortenCommit } from '../../../domain/text.js';
import { CodeBlock, EmptyState, InlineText } from '../components/primitives.js';
import { VerdictReasons } from '../components/verdict.js';

function renderSpan(span: Span): VNode | string {
  if (typeof span === 'string') return <InlineText text={span} />;
  if ('code' in span) return <code>{span.code}</code>;
  if ('commit' in span) return <code>{shortenCommit(span.commit)}</code>;
  const url = sanitizeHttpUrl(span.url);
  if (!url) return span.link;
  return (
    <a class="link" href={url} target="_blank" rel="noreferrer">
      {span.link}
    </a>
  );
}

export function renderSection({ topic, title, intro, entries }: Section): VNode {
  return (
    <section key={topic}>
      <h3>{title}</h3>
      {intro.length > 0 && (
        <p class="lead" dir="auto">
          {intro.map(renderSpan)}
        </p>
      )}
      {entries.length > 0 && (
        <ul class="entries">
          {entries.map(({ tone, label, text, detail, output }) => (
            <li>
              <span class={`chip ${tone}`}>{label}</span>
              <div>
                <p dir="auto">{text.map(renderSpan)}</p>
                {detail && (
                  <p class="muted" dir="auto">
                    {renderSpan(detail)}
                  </p>
                )}
                {output?.trim() && <CodeBlock text={output.trimEnd()} />}
              </div>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

export function ChecksTab({ report: { sections } }: { report: ReviewReport }): VNode {
  const emptyFindings: Section = { topic: 'findings', title: 'Review findings', intro: ['None so far.'], entries: [] };
  const checkSections = sections.filter(({ topic }) => ['checks', 'proof', 'criteria'].includes(topic));
  return (
    <>{[...checkSections, sections.find(({ topic }) => topic === 'findings') ?? emptyFindings].map(renderSection)}</>
  );
}

interface ReviewReportTabProps {
  report: ReviewReport;
  published: boolean;
  /** False if the verdict and its reasons are above the tabs. */
  showsHeadline: boolean;
}

export function ReviewReportTab({ report, published, showsHeadline }: ReviewReportTabProps): VNode {
  const { verdict, statistics, sections } = report;
  if (!published) {
    return (
      <EmptyState icon={FileCheck} title="No review report yet">
        <p>It is written when the work reaches review.</p>
      </EmptyState>
    );
  }
  return (
    <>
      <div class={showsHeadline ? `box verdict ${verdict.tone}` : undefined}>
        {showsHeadline && <h2>{verdict.headline}</h2>}
        {showsHeadline && <VerdictReasons verdict={verdict} />}
        <p>{verdict.explanation.map(renderSpan)}</p>
        <p class="muted">{statistics.join(' · ')}</p>
      </div>
      {sections.map(renderSection)}
    </>
  );
}
