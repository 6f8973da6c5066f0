import {
  type AdfDocument,
  type AdfNode,
  createDocument,
  createParagraph,
  createTextNodes,
  getPlainText,
} from './node.js';

const MAX_TEXT_LENGTH = 16_000;
/**
 * Jira's limit is 32,767 characters, and it is undocumented whether JSON syntax counts. The margin is for part headings
 * and wrapper nodes.
 */
export const MAX_JSON_LENGTH = 30_000;
/** Text up to this length is not split: its node is oversized because of its marks or attributes. */
const MIN_SPLIT_LENGTH = 200;

/** Returns the size of `node` as a fraction of the comment size limit. */
const getRelativeSize = (node: AdfNode): number =>
  Math.max(getPlainText(node).length / MAX_TEXT_LENGTH, (JSON.stringify(node).length + 1) / MAX_JSON_LENGTH);

/** Splits `text` near the middle: at a newline, else at a space, and never inside a surrogate pair. */
function splitInHalf(text: string): string[] {
  const middle = Math.floor(text.length / 2);
  const boundary = ['\n', ' ']
    .map((separator) => text.lastIndexOf(separator, middle) + 1)
    .find((index) => index > middle / 2);
  const index = boundary ?? (/[\udc00-\udfff]/.test(text.charAt(middle)) ? middle + 1 : middle);
  return [text.slice(0, index), text.slice(index)];
}

function splitNode(node: AdfNode): AdfNode[] {
  if (getRelativeSize(node) <= 1) return [node];
  if (node.text && node.text.length > MIN_SPLIT_LENGTH)
    return splitInHalf(node.text).flatMap((text) => splitNode({ ...node, text }));
  if (!node.content) return [node];
  let order = Number(node.attrs?.order ?? 1);
  return packNodes(node.content).map((content) => {
    const part = { ...node, ...(node.type === 'orderedList' && { attrs: { order } }), content };
    order += content.length;
    return part;
  });
}

function packNodes(nodes: AdfNode[]): AdfNode[][] {
  const groups: AdfNode[][] = [];
  let remainingCapacity = 0;
  for (const node of nodes.flatMap(splitNode)) {
    const size = getRelativeSize(node);
    if (size > remainingCapacity) {
      groups.push([]);
      remainingCapacity = 1;
    }
    groups.at(-1)?.push(node);
    remainingCapacity -= size;
  }
  return groups;
}

/** Splits `document` into comments within Jira's size limit. A block is split only if it exceeds the limit alone. */
export function splitDocument(document: AdfDocument): AdfDocument[] {
  const groups = packNodes(document.content);
  if (groups.length <= 1) return [document];
  return groups.map((content, index) =>
    createDocument([createParagraph(createTextNodes(`forman: (part ${index + 1} of ${groups.length})`)), ...content]),
  );
}
