import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { InlineText } from '../components/primitives.js';
import { isUnmodifiedKey } from '../state/shortcuts.js';
import { Edges } from './edges.js';
import { Minimap } from './minimap.js';
import type { GraphGroup, GraphSection } from './model.js';
import { NodeButton, type Relation } from './node.js';
import { buildScene, findNavigationTarget, getInitialScrollTop, HEADER_HEIGHT, type SectionTopology } from './scene.js';

/** Depends on the node count and not the height, because the minimap takes width from the layout. */
const MIN_MINIMAP_NODES = 16;

interface GroupHeaderProps {
  group: GraphGroup;
  isSelected: boolean;
  isTabStop: boolean;
  onSelect(id: string): void;
}

function GroupHeader({ group, isSelected, isTabStop, onSelect }: GroupHeaderProps): VNode {
  return (
    <div class={`group-header is-${group.status}`} style={{ height: `${HEADER_HEIGHT}px` }}>
      <div class="grow">
        <h2>
          <button
            type="button"
            data-item={group.id}
            aria-pressed={isSelected}
            tabIndex={isTabStop ? 0 : -1}
            onClick={() => onSelect(group.id)}
          >
            <span class="id">{group.label}</span>
            <span class="truncate" dir="auto">
              {group.title}
            </span>
          </button>
        </h2>
        <p class="muted truncate" dir="auto">
          <InlineText text={group.description} />
        </p>
      </div>
      {group.cost && <span class="muted figure">{group.cost}</span>}
      {group.summary}
    </div>
  );
}

interface GraphCanvasProps {
  sections: GraphSection[];
  /** Must keep its identity until the dependencies change. */
  topology: SectionTopology[];
  /** The item that is in view when the graph opens. */
  currentId: string | undefined;
  selectedId: string | null;
  getRelation(id: string): Relation | null;
  onSelect(id: string): void;
  onFocusRequest(id: string): void;
}

/** The scrollable drawing. It is one tab stop, and arrow keys move the focus within it. */
export function GraphCanvas(props: GraphCanvasProps): VNode {
  const { sections, topology, currentId, selectedId, getRelation, onSelect } = props;
  const viewport = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [focusedId, setFocusedId] = useState('');
  const isMeasured = width > 0;
  const scene = useMemo(() => buildScene(isMeasured ? topology : [], width), [topology, width]);

  useLayoutEffect(() => {
    const element = viewport.current;
    if (!element) return;
    const measureWidth = (): void => setWidth(element.clientWidth);
    const observer = new ResizeObserver(measureWidth);
    observer.observe(element);
    measureWidth();
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const element = viewport.current;
    if (element && currentId) element.scrollTop = getInitialScrollTop(scene, currentId, element.clientHeight);
  }, [isMeasured]);

  const tabStopId = scene.positions.has(focusedId) ? focusedId : (currentId ?? [...scene.positions.keys()][0]);
  const getItemId = ({ target }: Event): string => (target instanceof HTMLElement && target.dataset.item) || '';
  const moveFocus = (event: KeyboardEvent): void => {
    const targetId = isUnmodifiedKey(event) && findNavigationTarget(scene, getItemId(event), event.key);
    if (!targetId) return;
    event.preventDefault();
    props.onFocusRequest(targetId);
  };
  const nodes = sections.flatMap((section) => section.nodes);
  const criticalIds = new Set(nodes.filter(({ critical }) => critical).map(({ id }) => id));

  return (
    <>
      {scene.sections.some(({ edges }) => edges === null) && (
        <p class="edge-limit">There are too many dependencies to draw them all. Select an item to see its own.</p>
      )}
      <div class="graph-canvas">
        {/* biome-ignore lint/a11y/noStaticElementInteractions: it handles the events of the buttons within it. */}
        <div
          ref={viewport}
          class="graph-viewport"
          onKeyDown={moveFocus}
          onFocusIn={(event) => setFocusedId(getItemId(event))}
        >
          {scene.sections.map((sectionScene, index) => {
            const { group, nodes: sectionNodes } = sections[index] ?? { group: null, nodes: [] };
            const { layout } = sectionScene;
            return (
              <section key={group?.id}>
                {group && (
                  <GroupHeader
                    group={group}
                    isSelected={group.id === selectedId}
                    isTabStop={group.id === tabStopId}
                    onSelect={onSelect}
                  />
                )}
                <div class="graph-layer" style={{ height: `${layout.height}px` }}>
                  <Edges scene={sectionScene} criticalIds={criticalIds} getRelation={getRelation} />
                  {sectionNodes.map(({ id, label, title, status, statusLabel, critical }) => {
                    const box = layout.boxes.get(id);
                    return (
                      box && (
                        <NodeButton
                          key={id}
                          {...{ id, label, title, status, statusLabel, critical, box, onSelect }}
                          width={layout.nodeWidth}
                          relation={getRelation(id)}
                          isTabStop={id === tabStopId}
                        />
                      )
                    );
                  })}
                </div>
              </section>
            );
          })}
        </div>
        {nodes.length >= MIN_MINIMAP_NODES && (
          <Minimap scene={scene} sections={sections} selectedId={selectedId} viewport={viewport} />
        )}
      </div>
    </>
  );
}
