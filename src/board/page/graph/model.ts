import type { ComponentChildren } from 'preact';
import type { ItemStatus } from '../../../domain/plan/view.js';
import type { TaskStatus } from '../../../domain/task/task.js';

export type GraphStatus = ItemStatus | TaskStatus;

/** A node or a group. */
export interface GraphItem {
  /** Unique among the nodes and groups of a graph. */
  id: string;
  /** The id as it is displayed. */
  label: string;
  title: string;
  status: GraphStatus;
  statusLabel: string;
  reason: string | null;
  /** Formatted, or null if nothing was spent. */
  cost: string | null;
  /** The page of its run. */
  href?: string;
  /** Buttons that act on it. */
  actions?: ComponentChildren;
}

export interface GraphNode extends GraphItem {
  dependsOn: string[];
  critical: boolean;
  groupId?: string;
}

export interface GraphGroup extends GraphItem {
  description: string;
  /** Displayed beside the title. */
  summary: ComponentChildren;
  /** Displayed below the description. */
  details: ComponentChildren;
}

/** The nodes of one group, or those that have none. */
export interface GraphSection {
  group: GraphGroup | null;
  nodes: GraphNode[];
}

/** Drops repeated ids and keeps the nodes whose group is missing, because a draft plan can have both faults. */
export function buildSections(nodes: GraphNode[], groups: GraphGroup[]): GraphSection[] {
  const sections = new Map(groups.map((group): [string, GraphSection] => [group.id, { group, nodes: [] }]));
  const ungrouped: GraphSection = { group: null, nodes: [] };
  for (const node of new Map(nodes.map((item) => [item.id, item])).values())
    (sections.get(node.groupId ?? '') ?? ungrouped).nodes.push(node);
  return [...(ungrouped.nodes.length > 0 ? [ungrouped] : []), ...sections.values()];
}

const STATUSES_BY_URGENCY: GraphStatus[][] = [
  ['blocked', 'failed'],
  ['in_progress'],
  ['in_review'],
  ['todo', 'pending'],
];

/** Returns the item to open the graph at. `items` are in reading order, and a node is preferred to its group. */
export function findCurrentItem(items: (GraphNode | GraphGroup)[]): GraphItem | undefined {
  const candidates = [...items.filter((item) => 'dependsOn' in item), ...items];
  return STATUSES_BY_URGENCY.flatMap((statuses) => candidates.find(({ status }) => statuses.includes(status)) ?? [])[0];
}
