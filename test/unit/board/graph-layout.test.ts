import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { type Point, routeEdges } from '../../../src/board/page/graph/edge-routing.js';
import { layOutGraph, NODE_HEIGHT } from '../../../src/board/page/graph/layout.js';
import { buildScene, findNavigationTarget, type SectionTopology } from '../../../src/board/page/graph/scene.js';
import { MAX_PLAN_TICKETS } from '../../../src/domain/plan/plan.js';

type Dependencies = SectionTopology['dependencies'];

const createDependencies = (length: number, getIndexes: (index: number) => number[]): Dependencies =>
  Array.from({ length }, (_, index) => [String(index), getIndexes(index).map(String)]);
const createRange = (length: number) => Array.from({ length }, (_, index) => index);

/** A small `spread` gives wide layers. Unless `isAcyclic`, there are cycles and edges to missing nodes, as in a draft. */
const graphs = fc
  .tuple(
    fc.array(fc.array(fc.nat(40), { maxLength: 3 }), { minLength: 1, maxLength: 36, size: 'max' }),
    fc.constantFrom(2, 40),
    fc.boolean(),
  )
  .map(([lists, spread, isAcyclic]) =>
    createDependencies(lists.length, (index) =>
      isAcyclic ? lists[index].map((value) => (value % Math.min(spread, index + 1)) - 1) : lists[index],
    ),
  );
const widths = fc.integer({ min: 300, max: 1600 });

test('nodes fit the width without overlap, and each edge joins its nodes without crossing any', () => {
  const property = fc.property(graphs, widths, (dependencies, width) => {
    const graph = new Map(dependencies);
    const layout = layOutGraph(graph, width);
    const { boxes, nodeWidth, height } = layout;
    const countIntersectedBoxes = (a: Point, b: Point) =>
      [...boxes.values()].filter(
        ({ x, y }) =>
          Math.max(a.x, b.x) > x &&
          Math.min(a.x, b.x) < x + nodeWidth &&
          Math.max(a.y, b.y) > y &&
          Math.min(a.y, b.y) < y + NODE_HEIGHT,
      ).length;
    const isInside = ({ x, y }: Point) => x >= 0 && x <= width && y >= 0 && y <= height;
    const getPort = (id: string, offsetX: number) => ({
      x: Number(boxes.get(id)?.x) + offsetX,
      y: Number(boxes.get(id)?.y) + NODE_HEIGHT / 2,
    });

    expect([...boxes.keys()].sort()).toEqual([...graph.keys()].sort());
    const misplacedBoxes = [...boxes.values()].filter((box) => {
      const corner = { x: box.x + nodeWidth, y: box.y + NODE_HEIGHT };
      return !isInside(box) || !isInside(corner) || countIntersectedBoxes(box, corner) !== 1;
    });
    expect(misplacedBoxes).toEqual([]);

    const edges = routeEdges(graph, layout);
    expect(edges.map(({ points }) => [points[0], points.at(-1)])).toEqual(
      dependencies.flatMap(([to, ids]) =>
        ids.filter((id) => graph.has(id)).map((from) => [getPort(from, nodeWidth), getPort(to, 0)]),
      ),
    );
    const misroutedEdges = edges.filter(({ points }) =>
      points.slice(1).some((point, index) => !isInside(point) || countIntersectedBoxes(points[index], point) > 0),
    );
    expect(misroutedEdges).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('an arrow key reaches every item, and stays on the last', () => {
  const property = fc.property(graphs, widths, (dependencies, width) => {
    const scene = buildScene([{ groupId: 'group', dependencies }], width);
    const visitAll = (key: string) => {
      const ids = ['group'];
      for (const id of ids) ids.push(...[findNavigationTarget(scene, id, key) ?? []].flat());
      return ids;
    };
    expect(visitAll('ArrowRight').sort()).toEqual(['group', ...dependencies.map(([id]) => id)].sort());
    const rowYs = new Set([...scene.positions.values()].map(({ y }) => y));
    expect(visitAll('ArrowDown').map((id) => scene.positions.get(id)?.y)).toEqual([...rowYs]);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test('at the plan size limit, implied edges are left out and the number of drawn edges is bounded', () => {
  const buildSection = (getIndexes: (index: number) => number[]) =>
    buildScene([{ groupId: null, dependencies: createDependencies(MAX_PLAN_TICKETS, getIndexes) }], 1200).sections[0];
  const chain = buildSection((index) => createRange(20).map((distance) => index - distance - 1));
  expect(chain.edges).toHaveLength(MAX_PLAN_TICKETS - 1);
  const bipartite = buildSection((index) => (index < 20 ? [] : createRange(20)));
  expect([bipartite.edges, bipartite.layout.boxes.size]).toEqual([null, MAX_PLAN_TICKETS]);
});
