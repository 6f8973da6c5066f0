import { type Graph, getDependants } from '../../../domain/graph.js';
import { COLUMN_GAP, type Layout, NODE_HEIGHT, type NodeBox, ROW_GAP } from './layout.js';

export interface Point {
  x: number;
  y: number;
}

/** `to` depends on `from`. Every segment of `points` lies between the nodes. */
export interface Edge {
  from: string;
  to: string;
  points: Point[];
}

/** Distances in pixels from the side of a node. Outgoing and incoming tracks of one gap never interleave. */
const TRACK_OFFSETS = {
  outgoing: [13, 7, 19],
  incoming: [17, 23, 11],
  row: [8, 4, 12],
  band: [18, 13, 23, 8, 28],
};
const CORNER_RADIUS = 7;
const ARROW_LENGTH = 7;

/** The part of a channel that the edges of one bundle occupy. `allocate` sets `offset`. */
interface Segment {
  start: number;
  end: number;
  offset: number;
}

/** Assigns tracks within the gaps of the grid. Bundles share a track only if the channel has no free one. */
function createTrackAllocator(): {
  reserve(channel: string, offsets: number[], bundle: string, ends: number[]): Segment;
  allocate(): void;
} {
  const channels = new Map<string, { offsets: number[]; segments: Map<string, Segment> }>();
  return {
    reserve(channel, offsets, bundle, ends) {
      const segments = channels.get(channel)?.segments ?? new Map<string, Segment>();
      const segment = segments.get(bundle) ?? { start: Infinity, end: -Infinity, offset: 0 };
      segment.start = Math.min(segment.start, ...ends);
      segment.end = Math.max(segment.end, ...ends);
      channels.set(channel, { offsets, segments: segments.set(bundle, segment) });
      return segment;
    },
    allocate() {
      for (const { offsets, segments } of channels.values()) {
        const tracks = offsets.map((offset) => ({ offset, end: -Infinity }));
        for (const segment of [...segments.values()].sort((a, b) => a.start - b.start)) {
          const track =
            tracks.find(({ end }) => end < segment.start) ?? tracks.reduce((a, b) => (b.end < a.end ? b : a));
          segment.offset = track.offset;
          track.end = Math.max(track.end, segment.end);
        }
      }
    },
  };
}

/** Routes the edges of `graph` through the gaps of `layout`. */
export function routeEdges(graph: Graph, { boxes, nodeWidth }: Layout): Edge[] {
  const dependants = getDependants(graph);
  const occupiedCells = new Set([...boxes.values()].map(({ column, y }) => `${column} ${y}`));
  const { reserve, allocate } = createTrackAllocator();

  const hasDirectRoute = (source: NodeBox, target: NodeBox): boolean => {
    if (source.bandY !== target.bandY || source.column >= target.column) return false;
    if (source.isSplit || target.isSplit) return false;
    for (let column = source.column + 1; column < target.column; column++)
      if (occupiedCells.has(`${column} ${source.y}`)) return false;
    return true;
  };

  const planRoute = (source: NodeBox, target: NodeBox, bundle: string): (() => Point[]) => {
    const start = { x: source.x + nodeWidth, y: source.y + NODE_HEIGHT / 2 };
    const end = { x: target.x, y: target.y + NODE_HEIGHT / 2 };
    if (hasDirectRoute(source, target)) return () => [start, { x: end.x - COLUMN_GAP, y: start.y }, end];
    const isLocal = source.bandY === target.bandY && !source.isSplit && !target.isSplit;
    // The edge crosses the columns in the gap above the row at `rowY`.
    const rowY = isLocal ? Math.max(source.y, target.y) : target.bandY;
    const rowOffsets = rowY === target.bandY && rowY > ROW_GAP ? TRACK_OFFSETS.band : TRACK_OFFSETS.row;
    const outgoing = reserve(`outgoing ${source.column}`, TRACK_OFFSETS.outgoing, bundle, [start.y, rowY]);
    const crossing = reserve(`row ${rowY}`, rowOffsets, bundle, [source.column + 1, target.column]);
    const incoming = reserve(`incoming ${target.column}`, TRACK_OFFSETS.incoming, bundle, [rowY, end.y]);
    return () => {
      const [firstX, y, secondX] = [start.x + outgoing.offset, rowY - crossing.offset, end.x - incoming.offset];
      return [start, { x: firstX, y: start.y }, { x: firstX, y }, { x: secondX, y }, { x: secondX, y: end.y }, end];
    };
  };

  const routes = [...graph].flatMap(([to, dependencies]) =>
    dependencies.flatMap((from) => {
      const [source, target] = [boxes.get(from), boxes.get(to)];
      // Edges with a common end can share a track without implying a dependency that does not exist.
      const bundle = (dependants.get(from)?.length ?? 0) >= dependencies.length ? `from ${from}` : `to ${to}`;
      return source && target ? [{ from, to, getPoints: planRoute(source, target, bundle) }] : [];
    }),
  );
  allocate();
  return routes.map(({ from, to, getPoints }) => ({ from, to, points: getPoints() }));
}

function formatCorner(previous: Point, corner: Point, next: Point): string {
  const formatPointTowards = ({ x, y }: Point): string => {
    const ratio = Math.min(0.5, CORNER_RADIUS / Math.hypot(x - corner.x, y - corner.y));
    return `${corner.x + (x - corner.x) * ratio} ${corner.y + (y - corner.y) * ratio}`;
  };
  return `L${formatPointTowards(previous)}Q${corner.x} ${corner.y} ${formatPointTowards(next)}`;
}

/** Formats SVG path data with an arrowhead. Corners are rounded, and a diagonal last segment is a curve. */
export function formatEdgePath({ points }: Edge): string {
  const commands = points.map((point, index) => {
    const [previous, next] = [points[index - 1], points[index + 1]];
    if (!previous) return `M${point.x} ${point.y}`;
    if (next && next.x !== point.x && next.y !== point.y) return `L${point.x} ${point.y}`;
    if (next) return formatCorner(previous, point, next);
    const [tipX, baseX] = [point.x - 1, point.x - ARROW_LENGTH];
    const middleX = (previous.x + baseX) / 2;
    const curve = previous.y === point.y ? '' : `C${middleX} ${previous.y} ${middleX} ${point.y} ${baseX} ${point.y}`;
    return `${curve}L${tipX} ${point.y}m-5 -4l5 4l-5 4`;
  });
  return commands.join('');
}
