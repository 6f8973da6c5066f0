import type { BlockContent, Heading, List, ListItem, PhrasingContent, TableRow, Text } from 'mdast';
import { gfmToMarkdown } from 'mdast-util-gfm';
import { defaultHandlers, type Handle, type Options, toMarkdown as serialize } from 'mdast-util-to-markdown';
import { getAttribute, toPhrasingContent } from './inline.js';
import { type AdfNode, getPlainText } from './node.js';

const INLINE_TYPES = new Set([
  'text',
  'hardBreak',
  'mention',
  'emoji',
  'date',
  'status',
  'inlineCard',
  'mediaInline',
  'placeholder',
]);
const DEPTHS: Heading['depth'][] = [1, 2, 3, 4, 5, 6];

const toParagraph = (children: PhrasingContent[]): BlockContent[] =>
  children.length > 0 ? [{ type: 'paragraph', children }] : [];

function convertList(node: AdfNode): List {
  const children: ListItem[] = [];
  for (const item of node.content ?? []) {
    // In ADF, a nested task list is a sibling of its parent item.
    const parent = item.type === 'taskList' && children.at(-1);
    const checked = /taskItem$/i.test(item.type) ? item.attrs?.state === 'DONE' : null;
    if (parent) parent.children.push(convertList(item));
    else children.push({ type: 'listItem', spread: false, checked, children: convertChildren(item) });
  }
  // Without a blank line, a block would be parsed as a continuation of the preceding paragraph or list.
  for (const item of children)
    item.spread = item.children
      .slice(1)
      .some((child, index) => index > 0 || child.type !== 'list' || (child.start ?? 1) !== 1);
  const ordered = node.type === 'orderedList';
  return { type: 'list', ordered, start: ordered ? Number(node.attrs?.order ?? 1) : null, spread: false, children };
}

/** A Markdown cell is a single line, so a table with multi-block cells is flattened to a sequence of blocks. */
function convertTable(rows: AdfNode[]): BlockContent[] {
  const cells = rows.flatMap((row) => row.content ?? []);
  if (cells.some(({ content = [] }) => content.length > 1 || content.some(({ type }) => type !== 'paragraph')))
    return cells.flatMap(convertChildren);
  const children = rows.map(
    ({ content = [] }): TableRow => ({
      type: 'tableRow',
      children: content.map((cell) => ({ type: 'tableCell', children: toPhrasingContent(cell.content ?? [], ' ') })),
    }),
  );
  return cells.length > 0 ? [{ type: 'table', children }] : [];
}

function convertChildren({ content = [] }: AdfNode): BlockContent[] {
  return content.some(({ type }) => INLINE_TYPES.has(type))
    ? toParagraph(toPhrasingContent(content))
    : content.flatMap(convertBlock);
}

function convertBlock(node: AdfNode): BlockContent[] {
  switch (node.type) {
    case 'heading':
      return [
        {
          type: 'heading',
          depth: DEPTHS[Number(node.attrs?.level) - 1] ?? 1,
          children: toPhrasingContent(node.content ?? [], ' '),
        },
      ];
    case 'codeBlock': {
      const [lang, ...meta] = getAttribute(node, 'language').split(' ');
      return [{ type: 'code', lang, meta: meta.join(' '), value: getPlainText(node) }];
    }
    case 'bulletList':
    case 'orderedList':
    case 'taskList':
    case 'decisionList':
      return [convertList(node)];
    case 'blockquote':
    case 'panel':
      return [{ type: 'blockquote', children: convertChildren(node) }];
    case 'table':
      return convertTable(node.content ?? []);
    case 'rule':
      return [{ type: 'thematicBreak' }];
    default:
      // For any other node type, keep the title and the text.
      if (!node.content) return toParagraph(toPhrasingContent([node]));
      return [
        ...toParagraph(toPhrasingContent([{ type: 'text', text: getAttribute(node, 'title') }])),
        ...convertChildren(node),
      ];
  }
}

/** Fast path for text that needs no escaping, which otherwise dominates the CPU time of a listing. */
const PLAIN_TEXT = /^(?! *\d+\.)[\p{L}\d ,.;'"?]+$/u;
const serializeText: Handle = (node: Text, ...rest) =>
  PLAIN_TEXT.test(node.value) ? node.value : defaultHandlers.text(node, ...rest);

const ESCAPED_OPTIONS: Options = {
  bullet: '-',
  rule: '-',
  extensions: [gfmToMarkdown({ tablePipeAlign: false })],
  handlers: { text: serializeText },
};
const UNESCAPED_OPTIONS: Options = { ...ESCAPED_OPTIONS, handlers: { text: ({ value }: Text) => value } };

/** Converts `document` to Markdown, escaped so that it parses back to the same text. */
export function toMarkdown(document: AdfNode): string {
  return serialize({ type: 'root', children: convertChildren(document) }, ESCAPED_OPTIONS).trimEnd();
}

/** Converts a comment to Markdown without escaping, so that an answer such as `use snake_case` is unchanged. */
export function toUnescapedMarkdown(document: AdfNode): string {
  const children = convertChildren(document);
  const texts = children.map((node) => {
    const [first, ...rest] = node.type === 'paragraph' ? node.children : [];
    return first?.type === 'text' && rest.length === 0 ? first.value : null;
  });
  // Skip the serializer for plain-text comments: a listing contains thousands.
  return texts.includes(null) ? serialize({ type: 'root', children }, UNESCAPED_OPTIONS).trimEnd() : texts.join('\n\n');
}
