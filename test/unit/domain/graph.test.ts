import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  countTransitiveDependants,
  findCycle,
  findReachable,
  getChainLengths,
  getDependants,
  getGraphWidth,
  reduceTransitively,
  sortTopologically,
} from '../../../src/domain/graph.js';

const id = fc.nat(8).map(String);
const graphs = fc.array(fc.tuple(id, fc.array(id, { maxLength: 2 })), { maxLength: 8 }).map((nodes) => new Map(nodes));

test('every graph either sorts completely with dependencies first or has a valid cycle', () => {
  const property = fc.property(graphs, (graph) => {
    const [order, cycle] = [sortTopologically(graph), findCycle(graph)];
    for (const [index, node] of order.entries()) {
      const dependencies = graph.get(node)?.filter((dependency) => graph.has(dependency)) ?? [];
      expect(order.slice(0, index)).toEqual(expect.arrayContaining(dependencies));
    }
    expect(cycle === null).toBe(order.length === graph.size);
    expect(cycle?.at(-1)).toBe(cycle?.[0]);
    for (const [index, next] of cycle?.slice(1).entries() ?? [])
      expect(graph.get(cycle?.[index] ?? '')).toContain(next);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a transitive reduction keeps what each node reaches, and in an acyclic graph no edge is implied by others', () => {
  const acyclicGraphs = graphs.map(
    (graph) => new Map([...graph].map(([node]) => [node, [...graph.values()].flat().filter((other) => other < node)])),
  );
  const property = fc.property(fc.oneof(graphs, acyclicGraphs), (graph) => {
    const reduced = reduceTransitively(graph);
    for (const node of graph.keys()) {
      const expected = [...findReachable(graph, node)].filter((other) => graph.has(other));
      expect(findReachable(reduced, node)).toEqual(new Set(expected));
    }
    for (const node of sortTopologically(graph)) {
      const dependencies = reduced.get(node) ?? [];
      const impliedIds = dependencies.flatMap((dependency) => [...findReachable(graph, dependency)]);
      expect(dependencies).toEqual([...new Set(dependencies)].filter((other) => !impliedIds.includes(other)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a diamond graph has chain length 3 and width 2, and its sink counts as one dependant', () => {
  const graph = new Map(Object.entries({ a: [], b: ['a'], c: ['a', 'a'], d: ['b', 'c'] }));
  expect(Object.fromEntries(getChainLengths(graph))).toEqual({ a: 3, b: 2, c: 2, d: 1 });
  expect(getGraphWidth(graph)).toBe(2);
  expect([10, 2].map((max) => countTransitiveDependants(getDependants(graph), 'a', max))).toEqual([3, 2]);
});

test('a very long chain does not overflow the stack', () => {
  const graph = new Map(Array.from({ length: 20_000 }, (_, index) => [String(index), [String(index - 1)]]));
  expect(getChainLengths(graph).get('0')).toBe(20_000);
});
