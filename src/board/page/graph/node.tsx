import { Diamond } from 'lucide-preact';
import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { NODE_HEIGHT, type NodeBox } from './layout.js';
import type { GraphNode } from './model.js';
import { ItemStatusLabel } from './status.js';

/** How a node relates to the selected one. */
export type Relation = 'selected' | 'before' | 'after' | 'unrelated';

interface NodeProps extends Pick<GraphNode, 'id' | 'label' | 'title' | 'status' | 'statusLabel' | 'critical'> {
  box: NodeBox;
  width: number;
  relation: Relation | null;
  isTabStop: boolean;
  onSelect(id: string): void;
}

/** Memoised, so that a live update renders only the nodes that changed. */
export const NodeButton = memo((props: NodeProps): VNode => {
  const { id, label, title, status, statusLabel, critical, box, width, relation } = props;
  return (
    <button
      type="button"
      class={`node is-${status} ${relation ?? ''}`}
      style={{ left: `${box.x}px`, top: `${box.y}px`, width: `${width}px`, height: `${NODE_HEIGHT}px` }}
      data-item={id}
      aria-pressed={relation === 'selected'}
      tabIndex={props.isTabStop ? 0 : -1}
      title={title}
      onClick={() => props.onSelect(id)}
    >
      <span class="node-heading">
        <span class="id truncate">{label}</span>
        {critical && <Diamond class="critical-mark" role="img" aria-label="On the critical path" />}
        <ItemStatusLabel status={status} statusLabel={statusLabel} />
      </span>
      <span class="node-title clamp" dir="auto">
        {title}
      </span>
      {relation === 'before' && <span class="relation-tag before">Before</span>}
      {relation === 'after' && <span class="relation-tag after">After</span>}
    </button>
  );
});
