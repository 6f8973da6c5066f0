import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Graph } from '../../../domain/graph.js';
import { formatCount } from '../../../domain/text.js';
import { ItemFacts } from './details.js';
import type { GraphNode, GraphSection } from './model.js';

interface Relations {
  nodesById: Map<string, GraphNode>;
  graph: Graph;
  dependants: Graph;
}

function ListSection({ group, nodes, nodesById, graph, dependants }: GraphSection & Relations): VNode {
  // A group that finishes while it is being read stays expanded.
  const [wasDone] = useState(group?.status === 'done');
  const renderRelation = (heading: string, ids: readonly string[] = []): VNode | null => {
    const labels = ids.flatMap((id) => nodesById.get(id)?.label ?? []);
    return labels.length === 0 ? null : <span>{`${heading} ${labels.join(', ')}`}</span>;
  };
  const list = (
    <ol>
      {nodes.map((node) => (
        <li key={node.id} class={`is-${node.status}`} data-item={node.id} tabIndex={-1}>
          <p class="item-title">
            <span class="id">{node.label}</span> <b dir="auto">{node.title}</b>
          </p>
          <ItemFacts item={node} />
          <p class="row muted">
            {renderRelation('Waits for', graph.get(node.id))}
            {renderRelation('Unblocks', dependants.get(node.id))}
          </p>
        </li>
      ))}
    </ol>
  );
  return (
    <section>
      {group && (
        <div class={`list-group is-${group.status}`} data-item={group.id} tabIndex={-1}>
          <h2 class="item-title">
            <span class="id">{group.label}</span> <span dir="auto">{group.title}</span>
          </h2>
          <ItemFacts item={group} />
        </div>
      )}
      {wasDone && group?.status === 'done' ? (
        <details>
          <summary>{formatCount(nodes.length, 'ticket')}</summary>
          {list}
        </details>
      ) : (
        list
      )}
    </section>
  );
}

/** The graph as text, for phones and screen readers. Finished groups are collapsed. */
export function GraphList({ sections, ...relations }: Relations & { sections: GraphSection[] }): VNode {
  return (
    <div class="graph-list">
      {sections.map((section) => (
        <ListSection key={section.group?.id} {...section} {...relations} />
      ))}
    </div>
  );
}
