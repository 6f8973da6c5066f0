import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { createTimeScale, type TimelineSpan } from '../../../domain/board/timeline.js';
import { formatDuration } from '../../../domain/text.js';
import { LocalTime } from '../components/local-time.js';

const STATUS_NOTES: Partial<Record<TimelineSpan['status'], string>> = {
  pending: 'interrupted',
  blocked: 'blocked',
  failed: 'failed',
};

const toPercentage = (fraction: number): string => `${100 * fraction}%`;

/** If `isStalled` is set, no work is going on, so an open span of work has no duration to show. */
export function Timeline({ timeline, isStalled }: { timeline: TimelineSpan[]; isStalled: boolean }): VNode {
  const [, setRenderTime] = useState(0);
  const isLive = timeline.some(({ to }) => to === null);
  useEffect(() => {
    const timer = isLive ? setInterval(() => setRenderTime(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isLive]);
  const now = Date.now();
  const spans = timeline.map((span) => {
    const from = Date.parse(span.from);
    const isStopped = isStalled && span.to === null && !span.idle;
    const to = span.to ? Date.parse(span.to) : isStopped ? from : now;
    return { ...span, startedAt: span.from, from, to: Math.max(from, to), isStopped };
  });
  const getPosition = createTimeScale(spans);
  return (
    <section>
      <h3>
        Timeline
        <span class="legend">Critical path</span>
      </h3>
      <ol class="box timeline" aria-label="Timeline">
        {spans.map(({ label, status, startedAt, from, to, critical, idle, isStopped }) => (
          <li class={idle ? 'idle' : critical ? 'critical' : ''}>
            <LocalTime time={startedAt} />
            <span class="timeline-label">
              <span dir="auto" title={label}>
                {label}
              </span>
              {STATUS_NOTES[status] && <span class="muted">{STATUS_NOTES[status]}</span>}
            </span>
            <span class="track" {...(critical && { role: 'img', 'aria-label': 'On the critical path' })}>
              <i
                class={`is-${status}`}
                style={{
                  marginInlineStart: toPercentage(getPosition(from)),
                  width: toPercentage(getPosition(to) - getPosition(from)),
                }}
              />
            </span>
            <span class="figure muted">{isStopped ? 'stopped' : formatDuration(to - from)}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}
