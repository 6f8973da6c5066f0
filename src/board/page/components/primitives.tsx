import { ExternalLink, type LucideIcon, TriangleAlert } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { WorkspaceView } from '../../../client/board/feed-registry.js';
import { sanitizeHttpUrl, splitCodeSpans } from '../../../domain/review-report/document.js';
import type { FetchResult } from '../state/use-fetch.js';

export interface WorkspaceProps {
  workspace: WorkspaceView;
}

export const toLabel = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).replaceAll('_', ' ');

/** Capitalizes the first word of `text`, unless it is an id, a path or a name such as forman. */
export const capitalizeSentence = (text: string): string => text.replace(/^(?!forman )[a-z](?=[a-z]* )/, toLabel);

export function IconButton(props: { icon: LucideIcon; label: string; onClick(): void; disabled?: boolean }): VNode {
  const { icon: Icon, label, ...rest } = props;
  return (
    <button type="button" class="icon" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function OutboundLink({ name, url }: { name: string; url: string | null | undefined }): VNode | null {
  const href = sanitizeHttpUrl(url ?? null);
  return href ? (
    <a class="link" href={href} target="_blank" rel="noreferrer">
      {name} <ExternalLink />
    </a>
  ) : null;
}

export function EmptyState(props: { icon: LucideIcon; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <props.icon />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

/** A loading skeleton, or the error if the request failed. */
export function FetchPlaceholder({ fetched }: { fetched: FetchResult<unknown> }): VNode {
  if (!fetched.error) return <div class="skeleton" role="status" aria-label="Loading" />;
  return (
    <EmptyState icon={TriangleAlert} title="This could not be loaded">
      <Prose text={fetched.error} />
    </EmptyState>
  );
}

export function InlineText({ text }: { text: string }): VNode {
  return (
    <>{splitCodeSpans(text).map((part) => (typeof part === 'string' ? part : <code dir="ltr">{part.code}</code>))}</>
  );
}

export function CodeBlock({ text }: { text: string }): VNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be reachable by keyboard.
  return <pre tabIndex={0}>{text}</pre>;
}

/** Renders Markdown headings and code. Everything else is plain text: no links, images or HTML. */
export function Prose({ text }: { text: string }): VNode {
  const renderBlock = (part: string): VNode | null => {
    if (/^```.*\n[\s\S]*```$/.test(part)) return <CodeBlock text={part.slice(part.indexOf('\n') + 1, -3)} />;
    if (/^#{1,6} /.test(part)) return <h3 dir="auto">{part.replace(/^#+ /, '')}</h3>;
    return part.trim() ? (
      <p dir="auto">
        <InlineText text={part.trim().replace(/^( *)[-*] /gm, '$1•  ')} />
      </p>
    ) : null;
  };
  return <div class="prose">{text.split(/(^```.*\n[\s\S]*?^```|^#{1,6} .*)/m).map(renderBlock)}</div>;
}

export function Swatch({ workspace }: WorkspaceProps): VNode {
  return <span class={`swatch colour-${workspace.colour % 6}`} />;
}

interface RadioGroupProps<T> {
  label: string;
  options: readonly T[];
  value: T;
  onChange(value: T): void;
}

export function RadioGroup<T extends string>({ label, options, value, onChange }: RadioGroupProps<T>): VNode {
  return (
    <div class="radio-group" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option}>
          <input type="radio" name={label} checked={option === value} onChange={() => onChange(option)} />
          {toLabel(option)}
        </label>
      ))}
    </div>
  );
}
