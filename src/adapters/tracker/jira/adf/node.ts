export interface AdfMark {
  type: string;
  attrs?: Record<string, unknown>;
}

/** A node of the Atlassian Document Format (ADF). `type` is any string, because Atlassian keeps adding types. */
export interface AdfNode extends AdfMark {
  text?: string;
  marks?: AdfMark[];
  content?: AdfNode[];
}

export interface AdfDocument extends AdfNode {
  version: 1;
  content: AdfNode[];
}

export const createDocument = (content: AdfNode[]): AdfDocument => ({ type: 'doc', version: 1, content });

export const createParagraph = (content: AdfNode[]): AdfNode => ({ type: 'paragraph', content });

/** Returns no node for empty `text`, because ADF forbids empty text nodes. */
export function createTextNodes(text: string, marks: AdfMark[] = []): AdfNode[] {
  return text ? [{ type: 'text', text, ...(marks.length > 0 && { marks }) }] : [];
}

export function getPlainText(node: AdfNode): string {
  return node.text ?? node.content?.map(getPlainText).join('') ?? '';
}

export function isAdf(value: unknown): value is AdfNode {
  return typeof value === 'object' && value !== null && 'type' in value && value.type === 'doc';
}
