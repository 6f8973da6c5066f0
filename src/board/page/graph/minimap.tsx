import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { NODE_HEIGHT } from './layout.js';
import type { GraphSection } from './model.js';
import type { Scene } from './scene.js';

/** Keeps the nodes of a short graph from being stretched into bars. */
const MAX_SCALE = 0.25;

interface MinimapProps {
  scene: Scene;
  sections: GraphSection[];
  selectedId: string | null;
  viewport: RefObject<HTMLElement | null>;
}

/** An overview of the whole graph that works as a scrollbar. Keys and the list give the same access. */
export function Minimap({ scene, sections, selectedId, viewport }: MinimapProps): VNode {
  const thumb = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const element = viewport.current;
    if (!element) return;
    const updateThumb = (): void => {
      thumb.current?.style.setProperty('top', `${(100 * element.scrollTop) / scene.height}%`);
      thumb.current?.style.setProperty('height', `${Math.min(100, (100 * element.clientHeight) / scene.height)}%`);
    };
    const observer = new ResizeObserver(updateThumb);
    observer.observe(element);
    element.addEventListener('scroll', updateThumb);
    return () => {
      observer.disconnect();
      element.removeEventListener('scroll', updateThumb);
    };
  }, [scene]);

  const scrollToPointer = (event: PointerEvent): void => {
    const { currentTarget: map, buttons, pointerId, clientY } = event;
    if (buttons !== 1 || !viewport.current || !(map instanceof Element)) return;
    map.setPointerCapture(pointerId);
    const { top, height } = map.getBoundingClientRect();
    viewport.current.scrollTop = ((clientY - top) / height) * scene.height - viewport.current.clientHeight / 2;
  };
  const paths = new Map<string, string>();
  for (const [index, { group, nodes }] of sections.entries()) {
    const appendPath = (name: string, path: string): void => void paths.set(name, (paths.get(name) ?? '') + path);
    const width = scene.sections[index]?.layout.nodeWidth ?? 0;
    if (group && index > 0) appendPath('divider', `M0 ${scene.positions.get(group.id)?.y}h${scene.width}`);
    for (const { id, status } of nodes) {
      const { x, y } = scene.positions.get(id) ?? { x: 0, y: 0 };
      appendPath(id === selectedId ? 'selected' : `is-${status}`, `M${x} ${y}h${width}v${NODE_HEIGHT}h${-width}z`);
    }
  }
  return (
    <div class="minimap" aria-hidden="true">
      <div
        style={{ maxHeight: `${scene.height * MAX_SCALE}px` }}
        onPointerDown={scrollToPointer}
        onPointerMove={scrollToPointer}
      >
        <svg viewBox={`0 0 ${scene.width} ${scene.height}`} preserveAspectRatio="none" aria-hidden="true">
          {[...paths].map(([name, path]) => (
            <path key={name} class={name} d={path} />
          ))}
        </svg>
        <i ref={thumb} />
      </div>
    </div>
  );
}
