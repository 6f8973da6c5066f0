import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';

/** A checkbox that the parser leaves as text, because it is escaped, unlabelled or not at the start of a list item. */
const CHECKBOX_PATTERN = /(?<!\S)\[[ xX]\](?!\S)/g;
const INLINE_TYPES = new Set(['text', 'inlineCode', 'link', 'linkReference']);

/** Returns the part of the target `url` that the `label` of its link does not imply. */
function normalizeUrl(url: string, label: string): string {
  // Linear links URLs, addresses and bare words that look like a domain, such as `README.md`, and issue identifiers.
  const isAutolink = [label, `http://${label}`, `https://${label}`, `mailto:${label}`].includes(url);
  if (isAutolink || `${url}/`.includes(`/issue/${label}/`)) return '';
  return `(${url})`;
}

/** Returns the text that encloses the content of `node`, which was parsed from `markdown`. */
function getDelimiter({ type, position }: Nodes, markdown: string): string {
  // Struck-out text withdraws a requirement.
  if (type === 'delete') return '~~';
  if (type === 'tableCell') return '|';
  if (type !== 'emphasis' && type !== 'strong') return INLINE_TYPES.has(type) ? '' : ' ';
  // Inside a token, as in `__init__.py` or `2*3*4`, the markers are literal text that the author did not escape.
  const [start, end] = [position?.start.offset ?? 0, position?.end.offset ?? 0];
  const isInsideToken =
    /[a-z\d/]/i.test(markdown.charAt(start - 1)) || /^(\/|\.?[a-z\d])/i.test(markdown.slice(end, end + 2));
  return isInsideToken ? '*' : '';
}

/** Returns the words, code and link targets of `root`. Iterative, because the nesting depth is not limited. */
function extractContent(root: Nodes, markdown: string): string {
  let content = '';
  const pending: (Nodes | string)[] = [root];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (typeof node === 'string') {
      content += node;
      continue;
    }
    const children = 'children' in node ? node.children : [];
    const delimiter = getDelimiter(node, markdown);
    content += delimiter;
    if ('value' in node) content += node.type === 'text' ? node.value.replace(CHECKBOX_PATTERN, '') : node.value;
    pending.push(delimiter);
    if ('url' in node)
      pending.push(normalizeUrl(node.url, children.map((child) => ('value' in child ? child.value : '')).join('')));
    for (const child of children.toReversed()) pending.push(child);
  }
  return content;
}

/** Returns what `markdown` says, without its formatting. */
export function readMarkdownContent(markdown: string): string {
  // The transforms only link bare URLs, and they are recursive.
  const mdastExtensions = gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] }));
  return extractContent(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions }), markdown);
}
