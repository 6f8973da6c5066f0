import QuickLRU from 'quick-lru';
import { isSameTicketText } from '../../domain/run/external-events.js';
import type { TicketText } from '../../domain/run/regions.js';

/** The parser takes quadratic time on some input. In a longer description, formatting counts as an edit. */
const MAX_PARSED_LENGTH = 20_000;

/** A run keeps the description that it planned, so every poll after a cosmetic change compares the same two texts. */
const contentCache = new QuickLRU<string, string>({ maxSize: 200 });

const TICKED_ITEM_PATTERN = /(?<=(?:[-*+]|\d[.)])[ \t]{1,4})\[x\](?!\S)/gi;

/** The signature of an uploaded file's URL differs between responses. */
const SIGNED_URL_PATTERN = /(https:\/\/uploads\.linear\.app\/[\w./%-]*)\?[\w\\.%&;=-]*|\?signature=[\w\\.%-]*/g;

async function getContent(markdown: string): Promise<string> {
  const cached = contentCache.get(markdown);
  if (cached !== undefined) return cached;
  // Imported lazily, because most descriptions never change.
  const { readMarkdownContent } = await import('./markdown-content.js');
  const content = readMarkdownContent(removeSignatures(markdown));
  contentCache.set(markdown, content);
  return content;
}

const removeSignatures = (description: string): string => description.replace(SIGNED_URL_PATTERN, '$1');

function normalizeText({ title, description }: TicketText): TicketText {
  return { title, description: removeSignatures(description).replace(TICKED_ITEM_PATTERN, '[ ]') };
}

/**
 * True if the texts differ at most in ticked checkboxes, signatures of URLs and Markdown formatting, which trackers
 * rewrite. Only activities may use it: a workflow must replay the edits that its history has recorded.
 */
export async function hasSameContent(a: TicketText, b: TicketText): Promise<boolean> {
  if (isSameTicketText(normalizeText(a), normalizeText(b))) return true;
  if (Math.max(a.description.length, b.description.length) > MAX_PARSED_LENGTH) return false;
  return isSameTicketText(
    { title: a.title, description: await getContent(a.description) },
    { title: b.title, description: await getContent(b.description) },
  );
}
