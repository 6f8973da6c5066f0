import type { Definition, List, ListItem, Nodes, PhrasingContent, RootContent, Table } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import {
  type AdfDocument,
  type AdfMark,
  type AdfNode,
  createDocument,
  createParagraph,
  createTextNodes,
} from './node.js';

/** ADF allows fewer block types in quotes and list items than Markdown does. The others become paragraphs. */
type Container = 'top' | 'quote' | 'item';

interface ConversionContext {
  definitions: Definition[];
  createId(): string;
}

const STYLES = { strong: 'strong', emphasis: 'em', delete: 'strike' };

const addMark = (marks: AdfMark[], mark: AdfMark): AdfMark[] => [
  ...marks.filter(({ type }) => type !== mark.type),
  mark,
];

function convertText(text: string, marks: AdfMark[] = []): AdfNode[] {
  return text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => [...(index > 0 ? [{ type: 'hardBreak' }] : []), ...createTextNodes(line, marks)]);
}

function addLinkMark(target: Pick<Definition, 'url' | 'title'> | undefined, marks: AdfMark[]): AdfMark[] {
  if (!target?.url) return marks;
  return addMark(marks, { type: 'link', attrs: { href: target.url, ...(target.title && { title: target.title }) } });
}

function convertInlineNodes(nodes: PhrasingContent[], context: ConversionContext, marks: AdfMark[] = []): AdfNode[] {
  return nodes.flatMap((node): AdfNode[] => {
    switch (node.type) {
      // HTML is kept as text, because it is often a generic type such as `Array<string>`.
      case 'html':
      case 'text':
        return convertText(node.value, marks);
      case 'break':
        return [{ type: 'hardBreak' }];
      case 'inlineCode':
        return createTextNodes(node.value.replace(/\r\n?|\n/g, ' '), [
          ...marks.filter(({ type }) => type === 'link'),
          { type: 'code' },
        ]);
      case 'strong':
      case 'emphasis':
      case 'delete':
        return convertInlineNodes(node.children, context, addMark(marks, { type: STYLES[node.type] }));
      case 'footnoteReference':
        return createTextNodes(`[^${node.label}]`, marks);
      default: {
        const target =
          'url' in node ? node : context.definitions.find(({ identifier }) => identifier === node.identifier);
        const linkMarks = addLinkMark(target, marks);
        const label =
          'children' in node
            ? convertInlineNodes(node.children, context, linkMarks)
            : convertText(node.alt ?? '', linkMarks);
        return label.length > 0 ? label : createTextNodes(target?.url ?? '', linkMarks);
      }
    }
  });
}

function convertListItem({ children, checked }: ListItem, context: ConversionContext): AdfNode {
  const content = convertBlocks(children, context, 'item');
  const firstParagraph = content[0]?.type === 'paragraph' ? (content.shift()?.content ?? []) : [];
  const checkbox = typeof checked === 'boolean' ? createTextNodes(checked ? '[x] ' : '[ ] ') : [];
  return { type: 'listItem', content: [createParagraph([...checkbox, ...firstParagraph]), ...content] };
}

function convertList(node: List, context: ConversionContext, container: Container): AdfNode {
  const isSimpleTask = ({ checked, children }: ListItem): boolean =>
    typeof checked === 'boolean' && children.length === 1;
  if (container !== 'quote' && !node.ordered && node.children.every(isSimpleTask)) {
    const content = node.children.map(({ checked, children }) => ({
      type: 'taskItem',
      attrs: { localId: context.createId(), state: checked ? 'DONE' : 'TODO' },
      content: convertBlocks(children, context, 'item')[0]?.content ?? [],
    }));
    return { type: 'taskList', attrs: { localId: context.createId() }, content };
  }
  const content = node.children.map((item) => convertListItem(item, context));
  return node.ordered
    ? { type: 'orderedList', attrs: { order: node.start ?? 1 }, content }
    : { type: 'bulletList', content };
}

function convertTable(node: Table, context: ConversionContext, container: Container): AdfNode[] {
  const rows = node.children.map((row) => row.children.map((cell) => convertInlineNodes(cell.children, context)));
  if (container !== 'top')
    return rows.map((cells) =>
      createParagraph(cells.flatMap((cell, index) => [...createTextNodes(index > 0 ? ' | ' : ''), ...cell])),
    );
  const content = rows.map((cells, index) => ({
    type: 'tableRow',
    content: cells.map((cell) => ({
      type: index === 0 ? 'tableHeader' : 'tableCell',
      content: [createParagraph(cell)],
    })),
  }));
  return [{ type: 'table', content }];
}

function convertBlocks(nodes: RootContent[], context: ConversionContext, container: Container): AdfNode[] {
  return nodes.flatMap((node): AdfNode[] => {
    switch (node.type) {
      case 'paragraph':
        return [createParagraph(convertInlineNodes(node.children, context))];
      case 'heading':
        return container === 'top'
          ? [{ type: 'heading', attrs: { level: node.depth }, content: convertInlineNodes(node.children, context) }]
          : [createParagraph(convertInlineNodes(node.children, context, [{ type: 'strong' }]))];
      case 'code': {
        const language = [node.lang, node.meta].filter(Boolean).join(' ');
        return [{ type: 'codeBlock', ...(language && { attrs: { language } }), content: createTextNodes(node.value) }];
      }
      case 'blockquote': {
        if (container !== 'top') return convertBlocks(node.children, context, container);
        const content = convertBlocks(node.children, context, 'quote');
        return content.length > 0 ? [{ type: 'blockquote', content }] : [];
      }
      case 'list':
        return [convertList(node, context, container)];
      case 'table':
        return convertTable(node, context, container);
      case 'thematicBreak':
        return [container === 'top' ? { type: 'rule' } : createParagraph(createTextNodes('———'))];
      case 'definition':
        return [
          createParagraph([
            ...convertText(`${node.label}: ${node.url}`),
            ...convertText(node.title ? ` ${node.title}` : ''),
          ]),
        ];
      case 'footnoteDefinition':
        return [
          createParagraph(createTextNodes(`[^${node.label}]:`)),
          ...convertBlocks(node.children, context, container),
        ];
      default:
        return 'value' in node ? [createParagraph(convertText(node.value))] : [];
    }
  });
}

function collectDefinitions(node: Nodes): Definition[] {
  if (node.type === 'definition') return [node];
  return 'children' in node ? node.children.flatMap(collectDefinitions) : [];
}

export function toAdf(markdown: string): AdfDocument {
  const root = fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
  let idCount = 0;
  return createDocument(
    convertBlocks(root.children, { definitions: collectDefinitions(root), createId: () => `task-${++idCount}` }, 'top'),
  );
}
