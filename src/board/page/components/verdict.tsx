import type { VNode } from 'preact';
import { VERDICT_LABELS, type Verdict } from '../../../domain/verification/verdict.js';
import { InlineText } from './primitives.js';

export function VerdictChip({ verdict: { level } }: { verdict: Verdict }): VNode {
  return <span class={`chip ${level}`}>{VERDICT_LABELS[level]}</span>;
}

export function VerdictReasons({ verdict: { reasons } }: { verdict: Pick<Verdict, 'reasons'> }): VNode | null {
  if (reasons.length === 0) return null;
  return (
    <ul class="reasons">
      {reasons.map(({ code, message }) => (
        <li key={code}>
          <InlineText text={message} />
        </li>
      ))}
    </ul>
  );
}

export function VerdictBox({ verdict }: { verdict: Verdict }): VNode {
  return (
    <div class={`box verdict ${verdict.level}`}>
      <h2>{VERDICT_LABELS[verdict.level]}</h2>
      <VerdictReasons verdict={verdict} />
    </div>
  );
}
