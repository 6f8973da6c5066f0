import { LocateFixed, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { findReachable, getDependants } from '../../../domain/graph.js';
import { GraphCanvas } from '../graph/canvas.js';
import { CriticalPathLabel, ItemFacts, RelatedNodes } from '../graph/details.js';
import { GraphList } from '../graph/list.js';
import { buildSections, findCurrentItem, type GraphGroup, type GraphNode } from '../graph/model.js';
import type { Relation } from '../graph/node.js';
import type { SectionTopology } from '../graph/scene.js';
import { useMediaQuery } from '../state/use-media-query.js';
import { IconButton, RadioGroup } from './primitives.js';

const DISPLAY_MODES = ['graph', 'list'] as const;
type DisplayMode = (typeof DISPLAY_MODES)[number];
const PHONE_QUERY = '(max-width: 700px)';

function Legend({ hasSelection }: { hasSelection: boolean }): VNode {
  return (
    <ul class="graph-legend" aria-label="Legend">
      <li>
        <i class="edge-plain" />
        Unblocks
      </li>
      <li>
        <i class="edge-critical" />
        <CriticalPathLabel />
      </li>
      <li class={hasSelection ? undefined : 'invisible'}>
        <span class="relation-tag before">Before</span>
        <span class="relation-tag after">After</span>
        the selected item
      </li>
    </ul>
  );
}

/** A dependency graph with selection, or the equivalent list. */
export function Graph({
  label,
  nodes,
  groups = [],
}: {
  label: string;
  nodes: GraphNode[];
  groups?: GraphGroup[];
}): VNode {
  const figure = useRef<HTMLElement>(null);
  const [chosenMode, setMode] = useState<DisplayMode | null>(null);
  const isPhone = useMediaQuery(PHONE_QUERY);
  const mode = chosenMode ?? (isPhone || nodes.length + groups.length === 1 ? 'list' : 'graph');
  const [selectedId, setSelectedId] = useState<string | null>(null);
  const toggleSelection = useCallback((id: string) => setSelectedId((current) => (current === id ? null : id)), []);

  const sections = buildSections(nodes, groups);
  const latestTopology = sections.map(
    (section): SectionTopology => ({
      groupId: section.group?.id ?? null,
      dependencies: section.nodes.map(({ id, dependsOn }) => [id, [...new Set(dependsOn)]]),
    }),
  );
  const { topology, graph, dependants } = useMemo(() => {
    const wholeGraph = new Map(latestTopology.flatMap(({ dependencies }) => dependencies));
    return { topology: latestTopology, graph: wholeGraph, dependants: getDependants(wholeGraph) };
  }, [JSON.stringify(latestTopology)]);
  const nodesById = new Map(nodes.map((node) => [node.id, node]));
  const items = sections.flatMap((section) => [section.group ?? [], section.nodes].flat());
  const currentId = findCurrentItem(items)?.id;
  const selected = mode === 'graph' ? items.find(({ id }) => id === selectedId) : undefined;

  const [beforeIds, afterIds] = useMemo(
    () => [findReachable(graph, selectedId ?? ''), findReachable(dependants, selectedId ?? '')],
    [graph, selectedId],
  );
  const getRelation = (id: string): Relation | null => {
    if (!selected || !nodesById.has(selected.id)) return null;
    if (id === selected.id) return 'selected';
    if (beforeIds.has(id)) return 'before';
    return afterIds.has(id) ? 'after' : 'unrelated';
  };

  const findElement = (id: string | null): HTMLElement | null | undefined =>
    id === null ? null : figure.current?.querySelector<HTMLElement>(`[data-item="${CSS.escape(id)}"]`);
  const focusItem = (id: string): void => {
    findElement(id)?.focus({ preventScroll: true });
    findElement(id)?.scrollIntoView({ block: 'nearest' });
  };
  const selectItem = (id: string): void => {
    setSelectedId(id);
    focusItem(id);
  };
  const clearSelection = (): void => {
    if (selected) focusItem(selected.id);
    setSelectedId(null);
  };
  const handleEscape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || !selected) return;
    // Otherwise the key also closes the enclosing dialog.
    event.preventDefault();
    clearSelection();
  };
  // The details can open below the window, or take the space that the item had.
  useLayoutEffect(() => {
    figure.current?.querySelector('.graph-details')?.scrollIntoView({ block: 'nearest' });
    findElement(selectedId)?.scrollIntoView({ block: 'nearest' });
  }, [selectedId]);

  const getNodes = (ids: readonly string[] = []): GraphNode[] => ids.flatMap((id) => nodesById.get(id) ?? []);
  return (
    <figure ref={figure} class={`graph as-${mode}`} aria-label={label} onKeyDown={handleEscape}>
      <div class="graph-toolbar" hidden={items.length === 1}>
        <RadioGroup<DisplayMode> label={`${label} as`} options={DISPLAY_MODES} value={mode} onChange={setMode} />
        {mode === 'graph' && <Legend hasSelection={Boolean(selected)} />}
        {currentId && (
          <button type="button" onClick={() => selectItem(currentId)}>
            <LocateFixed />
            Current work
          </button>
        )}
      </div>
      {mode === 'list' ? (
        <GraphList sections={sections} nodesById={nodesById} graph={graph} dependants={dependants} />
      ) : (
        <GraphCanvas
          {...{ sections, topology, currentId, selectedId, getRelation }}
          onSelect={toggleSelection}
          onFocusRequest={focusItem}
        />
      )}
      {selected && (
        <section key={selected.id} class="graph-details" aria-label="Selection">
          <div class="selection-facts">
            <p class="item-title">
              <span class="id">{selected.label}</span> <b dir="auto">{selected.title}</b>
            </p>
            <ItemFacts item={selected} />
          </div>
          <RelatedNodes
            heading="Waits for"
            relation="before"
            nodes={getNodes(graph.get(selected.id))}
            onSelect={selectItem}
          />
          <RelatedNodes
            heading="Unblocks"
            relation="after"
            nodes={getNodes(dependants.get(selected.id))}
            onSelect={selectItem}
          />
          <IconButton icon={X} label="Clear the selection" onClick={clearSelection} />
        </section>
      )}
    </figure>
  );
}
