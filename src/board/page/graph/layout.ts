import { type Graph, getChainLengths, getDependants, getDepths, sortTopologically } from '../../../domain/graph.js';

export const NODE_HEIGHT = 74;
export const COLUMN_GAP = 48;
export const ROW_GAP = 16;
export const BAND_GAP = 36;
const MIN_NODE_WIDTH = 170;
const MAX_NODE_WIDTH = 260;
/** A layer with more nodes is split over several columns. */
const MAX_COLUMN_NODES = 10;
const SPLIT_COLUMN_NODES = 5;

export interface NodeBox {
  x: number;
  y: number;
  column: number;
  /** The `y` of the first row of the node's band. */
  bandY: number;
  /** True if the node's layer has several columns. */
  isSplit: boolean;
}

export interface Layout {
  boxes: Map<string, NodeBox>;
  nodeWidth: number;
  height: number;
}

interface Layer {
  ids: string[];
  columnCount: number;
}

const getRowCount = ({ ids, columnCount }: Layer): number => Math.ceil(ids.length / columnCount);

/** Groups the nodes by depth, with the longest chain first. Nodes in a cycle are kept, since a draft can have one. */
function buildLayers(graph: Graph, maxColumns: number): Layer[] {
  const depths = getDepths(graph, new Set([...sortTopologically(graph), ...graph.keys()]));
  const [chainLengths, dependants] = [getChainLengths(graph), getDependants(graph)];
  const ids = [...graph.keys()].sort((a, b) => (chainLengths.get(b) ?? 0) - (chainLengths.get(a) ?? 0));
  const idsByDepth = Array.from({ length: Math.max(0, ...depths.values()) + 1 }, (): string[] => []);
  for (const id of ids) idsByDepth[depths.get(id) ?? 0]?.push(id);

  const [roots = [], ...deeperIds] = idsByDepth;
  // Isolated nodes get a band of their own if they would make the first column too tall.
  const isCrowded = deeperIds.length === 0 || roots.length > SPLIT_COLUMN_NODES;
  const isolatedIds = new Set(roots.filter((id) => isCrowded && !graph.get(id)?.length && !dependants.get(id)?.length));
  const layers = [roots.filter((id) => !isolatedIds.has(id)), ...deeperIds].map((layerIds) => ({
    ids: layerIds,
    columnCount:
      layerIds.length > MAX_COLUMN_NODES ? Math.min(maxColumns, Math.ceil(layerIds.length / SPLIT_COLUMN_NODES)) : 1,
  }));
  return [...layers, { ids: [...isolatedIds], columnCount: maxColumns }].filter((layer) => layer.ids.length > 0);
}

function wrapIntoBands(layers: Layer[], maxColumns: number): Layer[][] {
  const bands: Layer[][] = [];
  let freeColumns = 0;
  for (const layer of layers) {
    if (layer.columnCount > freeColumns) {
      bands.push([]);
      freeColumns = maxColumns;
    }
    bands.at(-1)?.push(layer);
    freeColumns -= layer.columnCount;
  }
  return bands;
}

/** Puts each node of a one-column layer near its preferred row, which reduces edge crossings. */
function assignRows(ids: string[], rowCount: number, getPreferredRow: (id: string) => number): [string, number][] {
  let row = -1;
  return ids
    .map((id) => ({ id, preferredRow: getPreferredRow(id) }))
    .sort((a, b) => a.preferredRow - b.preferredRow)
    .map(({ id, preferredRow }, index) => {
      row = Math.max(row + 1, Math.min(Math.floor(preferredRow), rowCount - ids.length + index));
      return [id, row];
    });
}

/**
 * Lays out `graph` on a grid that fits in `width` pixels. Layers run from left to right and wrap into bands, like lines
 * of text, so a graph of any shape grows only downwards and is never scaled.
 */
export function layOutGraph(graph: Graph, width: number): Layout {
  const maxColumns = Math.max(1, Math.floor((width - COLUMN_GAP) / (MIN_NODE_WIDTH + COLUMN_GAP)));
  const bands = wrapIntoBands(buildLayers(graph, maxColumns), maxColumns);
  const usedColumns = Math.max(1, ...bands.map((band) => band.reduce((sum, layer) => sum + layer.columnCount, 0)));
  const availableWidth = Math.floor((width - COLUMN_GAP) / usedColumns) - COLUMN_GAP;
  const nodeWidth = Math.max(MIN_NODE_WIDTH, Math.min(MAX_NODE_WIDTH, availableWidth));
  const boxes = new Map<string, NodeBox>();
  let bandY = ROW_GAP;
  for (const band of bands) {
    const rowCount = Math.max(...band.map(getRowCount));
    const rows = new Map<string, number>();
    const getMeanDependencyRow = (id: string): number => {
      const dependencyRows = (graph.get(id) ?? []).flatMap((dependency) => rows.get(dependency) ?? []);
      return dependencyRows.reduce((sum, row) => sum + row, 0) / Math.max(1, dependencyRows.length);
    };
    let firstColumn = 0;
    for (const { ids, columnCount } of band) {
      const isSplit = columnCount > 1;
      const cells = isSplit
        ? ids.map((id, index): [string, number] => [id, Math.floor(index / columnCount)])
        : assignRows(ids, rowCount, getMeanDependencyRow);
      for (const [index, [id, row]] of cells.entries()) {
        const column = firstColumn + (index % columnCount);
        const x = COLUMN_GAP + column * (nodeWidth + COLUMN_GAP);
        boxes.set(id, { x, y: bandY + row * (NODE_HEIGHT + ROW_GAP), column, bandY, isSplit });
        rows.set(id, row);
      }
      firstColumn += columnCount;
    }
    bandY += rowCount * (NODE_HEIGHT + ROW_GAP) - ROW_GAP + BAND_GAP;
  }
  return { boxes, nodeWidth, height: Math.max(0, bandY - BAND_GAP + ROW_GAP) };
}
