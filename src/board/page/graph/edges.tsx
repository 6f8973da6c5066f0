import type { VNode } from 'preact';
import type { Relation } from './node.js';
import { buildEdgePaths, type EdgePath, type SectionScene } from './scene.js';

/** In painting order. */
const EDGE_KINDS = ['unrelated', 'plain', 'critical', 'before indirect', 'after indirect', 'before', 'after'] as const;
type EdgeKind = (typeof EDGE_KINDS)[number];

interface EdgesProps {
  scene: SectionScene;
  criticalIds: Set<string>;
  getRelation(id: string): Relation | null;
}

/** Draws the edges of a section as one path for each kind, which keeps the DOM small. */
export function Edges({ scene: { graph, layout, edges }, criticalIds, getRelation }: EdgesProps): VNode {
  const isCritical = (from: string, to: string): boolean => criticalIds.has(from) && criticalIds.has(to);
  const getKind = ({ from, to }: EdgePath): EdgeKind => {
    const [source, target] = [getRelation(from), getRelation(to)];
    if (source === null) return isCritical(from, to) ? 'critical' : 'plain';
    if (target === 'selected') return 'before';
    if (source === 'selected') return 'after';
    if (target === 'before') return 'before indirect';
    return source === 'after' ? 'after indirect' : 'unrelated';
  };
  const buildEssentialEdges = (): EdgePath[] => {
    const selectedId = [...graph.keys()].find((id) => getRelation(id) === 'selected');
    const dependencies = [...graph].map(([to, ids]): [string, string[]] => [
      to,
      ids.filter((from) => from === selectedId || to === selectedId || isCritical(from, to)),
    ]);
    return buildEdgePaths(new Map(dependencies), layout);
  };
  const paths = new Map<EdgeKind, string>();
  for (const edge of edges ?? buildEssentialEdges()) {
    const kind = getKind(edge);
    paths.set(kind, (paths.get(kind) ?? '') + edge.path);
  }
  return (
    <svg class="edges" aria-hidden="true">
      {EDGE_KINDS.map((kind) => (
        <path key={kind} class={`edge-${kind}`} d={paths.get(kind) ?? ''} />
      ))}
    </svg>
  );
}
