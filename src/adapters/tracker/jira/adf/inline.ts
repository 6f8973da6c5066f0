import type { PhrasingContent } from 'mdast';
import type { AdfMark, AdfNode } from './node.js';

/** A text range with one set of marks. */
interface Span {
  text: string;
  marks: AdfMark[];
}

const STYLES = { strong: 'strong', em: 'emphasis', strike: 'delete' } as const;
/** Outermost first. Marks with no Markdown equivalent, such as colour and underline, are dropped. */
const MARK_NESTING_ORDER = ['link', 'strike', 'strong', 'em'] as const;

/** Returns the first non-empty string among the attributes `names`. */
export function getAttribute({ attrs }: AdfMark, ...names: string[]): string {
  return (
    names.map((name) => attrs?.[name]).find((value): value is string => typeof value === 'string' && value !== '') ?? ''
  );
}

/** Returns the text for a node without a `text` field, such as a mention, card or image. */
function getPlaceholderText(node: AdfNode): string {
  if (node.type.startsWith('media')) return `(attachment: ${getAttribute(node, 'alt', 'url') || 'see the issue'})`;
  if (node.type === 'date') return new Date(Number(node.attrs?.timestamp)).toJSON()?.slice(0, 10) ?? '';
  return getAttribute(node, 'text', 'shortName', 'title');
}

function toSpans(node: AdfNode, lineBreak: string): Span[] {
  if (node.type === 'hardBreak') return [{ text: lineBreak, marks: [] }];
  if (node.content) return node.content.flatMap((child) => toSpans(child, lineBreak));
  const href = node.type.endsWith('Card') && getAttribute(node, 'url');
  if (href) return [{ text: href, marks: [{ type: 'link', attrs: { href } }] }];
  return [{ text: node.text ?? getPlaceholderText(node), marks: node.marks ?? [] }];
}

const findMark = (span: Span | undefined, type: string): AdfMark | undefined =>
  span?.marks.find((mark) => mark.type === type);

/** Groups adjacent spans that have the same mark of `type`. */
function groupSpansByMark(spans: Span[], type: string): { mark: AdfMark | undefined; spans: Span[] }[] {
  const groups: ReturnType<typeof groupSpansByMark> = [];
  for (const span of spans) {
    const [mark, last] = [findMark(span, type), groups.at(-1)];
    if (last && last.mark?.type === mark?.type && last.mark?.attrs?.href === mark?.attrs?.href) last.spans.push(span);
    else groups.push({ mark, spans: [span] });
  }
  return groups;
}

/**
 * Splits off leading and trailing whitespace. Jira's editor produces it, but Markdown does not allow it inside a
 * delimiter or at the edge of a line.
 */
function trimWhitespace(nodes: PhrasingContent[]): [before: string, inner: PhrasingContent[], after: string] {
  const [first, last] = [nodes[0], nodes.at(-1)];
  let [before, after] = ['', ''];
  if (first?.type === 'text') {
    before = first.value.slice(0, first.value.length - first.value.trimStart().length);
    first.value = first.value.trimStart();
  }
  if (last?.type === 'text') {
    after = last.value.slice(last.value.trimEnd().length);
    last.value = last.value.trimEnd();
  }
  return [before, nodes.filter((node) => node.type !== 'text' || node.value), after];
}

function nestMarks(spans: Span[], depth: number): PhrasingContent[] {
  const type = MARK_NESTING_ORDER[depth];
  return groupSpansByMark(spans, type ?? 'code').flatMap(({ mark, spans: group }): PhrasingContent[] => {
    if (!type) return [{ type: mark ? 'inlineCode' : 'text', value: group.map(({ text }) => text).join('') }];
    const inner = nestMarks(group, depth + 1);
    if (!mark) return inner;
    if (type === 'link')
      return [{ type, url: getAttribute(mark, 'href'), title: getAttribute(mark, 'title') || null, children: inner }];
    const [before, children, after] = trimWhitespace(inner);
    const toTextNodes = (value: string): PhrasingContent[] => (value ? [{ type: 'text', value }] : []);
    return [
      ...toTextNodes(before),
      ...(children.length > 0 ? [{ type: STYLES[type], children }] : []),
      ...toTextNodes(after),
    ];
  });
}

export function toPhrasingContent(nodes: AdfNode[], lineBreak = '\n'): PhrasingContent[] {
  const spans = nodes.flatMap((node) => toSpans(node, lineBreak)).filter(({ text }) => text);
  return trimWhitespace(nestMarks(spans, 0))[1];
}
