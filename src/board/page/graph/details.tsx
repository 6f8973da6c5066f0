import { Diamond } from 'lucide-preact';
import type { VNode } from 'preact';
import { InlineText } from '../components/primitives.js';
import type { GraphGroup, GraphNode } from './model.js';
import { ItemStatusLabel } from './status.js';

export function CriticalPathLabel(): VNode {
  return (
    <span class="critical-label">
      <Diamond class="critical-mark" aria-hidden="true" />
      Critical path
    </span>
  );
}

/** The facts of a node or a group, shared by the list and the graph's selection. */
export function ItemFacts({ item }: { item: GraphNode | GraphGroup }): VNode {
  const { label, status, statusLabel, reason, cost, href } = item;
  const isGroup = 'summary' in item;
  return (
    <>
      <div class="row item-facts">
        {isGroup ? item.summary : <ItemStatusLabel status={status} statusLabel={statusLabel} />}
        {!isGroup && item.critical && <CriticalPathLabel />}
        {cost && <span>{cost} spent</span>}
        {href && (
          <a class="link" href={href} aria-label={`Open run of ${label}`}>
            Open run
          </a>
        )}
        {item.actions}
      </div>
      {[reason, isGroup && item.description].map(
        (text) =>
          text && (
            <p dir="auto">
              <InlineText text={text} />
            </p>
          ),
      )}
      {isGroup && item.details}
    </>
  );
}

interface RelatedNodesProps {
  heading: string;
  relation: 'before' | 'after';
  nodes: GraphNode[];
  onSelect(id: string): void;
}

export function RelatedNodes({ heading, relation, nodes, onSelect }: RelatedNodesProps): VNode | null {
  if (nodes.length === 0) return null;
  const unfinishedFirst = nodes.toSorted((a, b) => Number(a.status === 'done') - Number(b.status === 'done'));
  return (
    <div class={`related ${relation}`}>
      <b>{heading}</b>
      <ul aria-label={heading}>
        {unfinishedFirst.map(({ id, label, title, status, statusLabel }) => (
          <li key={id}>
            <button type="button" onClick={() => onSelect(id)}>
              <span class="id">{label}</span>
              <span class="truncate grow" dir="auto">
                {title}
              </span>
              <ItemStatusLabel status={status} statusLabel={statusLabel} />
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
