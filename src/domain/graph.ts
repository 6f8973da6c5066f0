/** Maps each node id to the ids of its dependencies. Edges to missing nodes are ignored. */
export type Graph = ReadonlyMap<string, readonly string[]>;

export function getDependants(graph: Graph): Map<string, string[]> {
  const dependants = new Map<string, string[]>([...graph.keys()].map((id) => [id, []]));
  for (const [id, dependencies] of graph)
    for (const dependency of new Set(dependencies)) dependants.get(dependency)?.push(id);
  return dependants;
}

/** Returns node ids with dependencies first. Omits nodes that are in a cycle or depend on one. */
export function sortTopologically(graph: Graph): string[] {
  const dependants = getDependants(graph);
  const unmetCounts = new Map(
    [...graph].map(([id, dependencies]) => [
      id,
      new Set(dependencies.filter((dependency) => graph.has(dependency))).size,
    ]),
  );
  const order = [...graph.keys()].filter((id) => unmetCounts.get(id) === 0);
  for (const id of order) {
    for (const nextId of dependants.get(id) ?? []) {
      unmetCounts.set(nextId, (unmetCounts.get(nextId) ?? 0) - 1);
      if (unmetCounts.get(nextId) === 0) order.push(nextId);
    }
  }
  return order;
}

/** Returns one cycle, or null. Each node depends on the next, and the first node is repeated at the end. */
export function findCycle(graph: Graph): string[] | null {
  const sortedIds = new Set(sortTopologically(graph));
  const isUnsorted = (id: string): boolean => graph.has(id) && !sortedIds.has(id);
  const path = new Set<string>();
  for (let id = [...graph.keys()].find(isUnsorted); id !== undefined; id = graph.get(id)?.find(isUnsorted)) {
    if (path.has(id)) {
      const visitedIds = [...path];
      return [...visitedIds.slice(visitedIds.indexOf(id)), id];
    }
    path.add(id);
  }
  return null;
}

/** Maps each node id to the length of the longest chain of dependants that starts at it. */
export function getChainLengths(graph: Graph): Map<string, number> {
  const dependants = getDependants(graph);
  const lengths = new Map<string, number>();
  for (const id of sortTopologically(graph).reverse()) {
    const longestTail = (dependants.get(id) ?? []).reduce((max, nextId) => Math.max(max, lengths.get(nextId) ?? 0), 0);
    lengths.set(id, longestTail + 1);
  }
  return lengths;
}

/** Maps each id in `order` to the length of its longest chain of dependencies that precede it in `order`. */
export function getDepths(graph: Graph, order: Iterable<string> = sortTopologically(graph)): Map<string, number> {
  const depths = new Map<string, number>();
  for (const id of order) {
    const depth = (graph.get(id) ?? []).reduce(
      (max, dependency) => Math.max(max, (depths.get(dependency) ?? -1) + 1),
      0,
    );
    depths.set(id, depth);
  }
  return depths;
}

/** Returns the maximum number of nodes at one depth, an estimate of peak concurrency. */
export function getGraphWidth(graph: Graph): number {
  const counts: number[] = [];
  for (const depth of getDepths(graph).values()) counts[depth] = (counts[depth] ?? 0) + 1;
  return Math.max(0, ...counts);
}

/**
 * Returns `graph` without repeated edges, edges to missing nodes, and edges that a longer path implies. A node that is
 * in a cycle or depends on one keeps its implied edges.
 */
export function reduceTransitively(graph: Graph): Graph {
  const bits = new Map([...graph.keys()].map((id, index) => [id, 1n << BigInt(index)]));
  const reduced = new Map(
    [...graph].map(([id, dependencies]) => [id, [...new Set(dependencies)].filter((other) => graph.has(other))]),
  );
  const ancestorMasks = new Map<string, bigint>();
  for (const id of sortTopologically(graph)) {
    const dependencies = reduced.get(id) ?? [];
    const impliedMask = dependencies.reduce((mask, other) => mask | (ancestorMasks.get(other) ?? 0n), 0n);
    const required = dependencies.filter((other) => (impliedMask & (bits.get(other) ?? 0n)) === 0n);
    reduced.set(id, required);
    ancestorMasks.set(
      id,
      required.reduce((mask, other) => mask | (bits.get(other) ?? 0n), impliedMask),
    );
  }
  return reduced;
}

/** Returns the ids that are reachable from `id` by one or more edges. */
export function findReachable(graph: Graph, id: string): Set<string> {
  const reachable = new Set(graph.get(id));
  for (const node of reachable) for (const nextId of graph.get(node) ?? []) reachable.add(nextId);
  return reachable;
}

/** Counts the direct and indirect dependants of `id`, up to `max`. The cap keeps sorting a large backlog linear. */
export function countTransitiveDependants(dependants: Graph, id: string, max: number): number {
  const visited = new Set([id]);
  for (const node of visited) {
    for (const nextId of dependants.get(node) ?? []) if (visited.add(nextId).size > max) return max;
  }
  return visited.size - 1;
}
