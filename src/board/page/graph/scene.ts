import { type Graph, reduceTransitively } from '../../../domain/graph.js';
import { formatEdgePath, type Point, routeEdges } from './edge-routing.js';
import { type Layout, layOutGraph, NODE_HEIGHT, ROW_GAP } from './layout.js';

export const HEADER_HEIGHT = 56;
/** A section with more edges shows only those of the critical path and the selected node. */
export const MAX_SECTION_EDGES = 2000;

/** Everything that the geometry of a section depends on. It has no statuses, so a status change moves nothing. */
export interface SectionTopology {
  groupId: string | null;
  dependencies: [id: string, dependsOn: string[]][];
}

export interface EdgePath {
  from: string;
  to: string;
  path: string;
}

export interface SectionScene {
  graph: Graph;
  layout: Layout;
  /** Null above `MAX_SECTION_EDGES`. */
  edges: EdgePath[] | null;
  headerHeight: number;
}

export interface Scene {
  sections: SectionScene[];
  /** The top left corner of every node and group header, in reading order. */
  positions: Map<string, Point>;
  width: number;
  height: number;
}

export function buildEdgePaths(graph: Graph, layout: Layout): EdgePath[] {
  return routeEdges(graph, layout).map((edge) => ({ from: edge.from, to: edge.to, path: formatEdgePath(edge) }));
}

/** Stacks the sections. No edge joins two of them, because a milestone starts after those that it is built on. */
export function buildScene(topology: SectionTopology[], width: number): Scene {
  const positions = new Map<string, Point>();
  let height = 0;
  const sections = topology.map(({ groupId, dependencies }): SectionScene => {
    const graph = reduceTransitively(new Map(dependencies));
    const layout = layOutGraph(graph, width);
    const headerHeight = groupId === null ? 0 : HEADER_HEIGHT;
    if (groupId !== null) positions.set(groupId, { x: 0, y: height });
    for (const [id, { x, y }] of [...layout.boxes].sort(([, a], [, b]) => a.y - b.y || a.x - b.x))
      positions.set(id, { x, y: height + headerHeight + y });
    height += headerHeight + layout.height;
    const edgeCount = [...graph.values()].reduce((sum, { length }) => sum + length, 0);
    return { graph, layout, headerHeight, edges: edgeCount > MAX_SECTION_EDGES ? null : buildEdgePaths(graph, layout) };
  });
  return { sections, positions, width, height };
}

/** Returns the scroll offset that shows the item `id` below the row that precedes it, or 0 if it is visible there. */
export function getInitialScrollTop({ positions, sections }: Scene, id: string, viewportHeight: number): number {
  const itemY = positions.get(id)?.y ?? 0;
  if (itemY + NODE_HEIGHT <= viewportHeight) return 0;
  const previous = [...positions.values()].findLast(({ y }) => y < itemY) ?? { x: 0, y: 0 };
  const isHeader = previous.x === 0;
  return isHeader ? previous.y : previous.y - ROW_GAP / 2 - (sections.at(-1)?.headerHeight ?? 0);
}

/** Returns the id that the keyboard key `key` moves the focus to from `id`, or undefined if it does not move it. */
export function findNavigationTarget({ positions }: Scene, id: string, key: string): string | undefined {
  const items = [...positions].map(([itemId, point]) => ({ id: itemId, ...point }));
  const index = items.findIndex((item) => item.id === id);
  const current = items[index];
  if (!current) return undefined;
  const findNearestInRow = (rowY: number | undefined): string | undefined =>
    items.filter(({ y }) => y === rowY).sort((a, b) => Math.abs(a.x - current.x) - Math.abs(b.x - current.x))[0]?.id;
  const targets: Record<string, string | undefined> = {
    ArrowLeft: items[index - 1]?.id,
    ArrowRight: items[index + 1]?.id,
    ArrowUp: findNearestInRow(items.findLast(({ y }) => y < current.y)?.y),
    ArrowDown: findNearestInRow(items.find(({ y }) => y > current.y)?.y),
    Home: items[0]?.id,
    End: items.at(-1)?.id,
  };
  return targets[key];
}
