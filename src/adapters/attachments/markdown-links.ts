import { Parser } from 'htmlparser2';
import MarkdownIt from 'markdown-it';
import { formatList, formatSection, joinParagraphs } from '../../domain/text.js';
import { getMediaType } from './media-type.js';

export interface MarkdownLink {
  /** As written, without percent-decoding. */
  target: string;
  /** Empty for a bare URL. */
  label: string;
  isImage: boolean;
}

const markdown = new MarkdownIt({ html: true, linkify: true });
markdown.normalizeLink = (url) => url;
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
type Token = ReturnType<typeof markdown.parse>[number];

/** CommonMark leaves a target with spaces as text, but people write one for a screenshot's default file name. */
const SPACED_LINK_PATTERN = /(!?)\[([^[\]]{0,200})\]\(((?:[^()[\]]|\(\d+\)){1,300}\.\w{1,12})\)/g;

function findHtmlLinks(html: string): MarkdownLink[] {
  const links: MarkdownLink[] = [];
  new Parser({
    onopentag(tag, { src, href, alt = '' }) {
      const target = tag === 'a' ? href : ['img', 'video', 'source'].includes(tag) ? src : undefined;
      if (target) links.push({ target, label: alt, isImage: tag !== 'a' });
    },
  }).end(html);
  return links;
}

/** Returns the text of the link that opens at `index` of `tokens`. */
function readLinkLabel(tokens: Token[], index: number): string {
  let label = '';
  for (let next = index + 1; next < tokens.length && tokens[next]?.type !== 'link_close'; next++)
    label += tokens[next]?.content;
  return label;
}

function findTokenLinks(token: Token, index: number, siblings: Token[]): MarkdownLink[] {
  switch (token.type) {
    case 'inline':
      return (token.children ?? []).flatMap(findTokenLinks);
    case 'image': {
      const label = (token.children ?? []).map(({ content }) => content).join('');
      return [{ target: String(token.attrGet('src')), label, isImage: true }];
    }
    case 'link_open': {
      const label = token.info === 'auto' ? '' : readLinkLabel(siblings, index);
      return [{ target: String(token.attrGet('href')), label, isImage: false }];
    }
    case 'html_block':
    case 'html_inline':
      return findHtmlLinks(token.content);
    case 'text':
      return [...token.content.matchAll(SPACED_LINK_PATTERN)].map(([, marker, label = '', target = '']) => ({
        target: target.trim(),
        label,
        isImage: marker === '!',
      }));
    default:
      return [];
  }
}

/** Returns the links and images of `text` in order, except those in code and comments. */
export function findMarkdownLinks(text: string): MarkdownLink[] {
  return markdown.parse(text, {}).flatMap(findTokenLinks);
}

/** Adds a section that links to `files`. Each `target` must be percent-encoded. */
export function addAttachmentLinks(description: string, files: { name: string; target: string }[]): string {
  const links = files.map(({ name, target }) => {
    const marker = getMediaType(name).startsWith('image/') ? '!' : '';
    return `${marker}[${name.replace(/[[\]_*`&~]/g, '\\$&')}](${target})`;
  });
  const section = formatSection('Attachments', formatList(links));
  const appended = joinParagraphs(description, section);
  // An unclosed code fence or comment extends to the end of the text.
  const isReadable = !section || findMarkdownLinks(appended).at(-1)?.target === files.at(-1)?.target;
  return isReadable ? appended : joinParagraphs(section, description);
}
