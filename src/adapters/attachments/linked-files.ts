import { realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { unescape as decodePercent } from 'node:querystring';
import { expandHome } from '../../config/paths.js';
import { PRD_FILE } from '../../domain/plan/plan.js';
import { hasPathPrefix } from '../sandbox/path-rules.js';
import { resolveRealPath } from '../sandbox/paths.js';
import { type Checkout, getFileStatus } from '../secrets/checkout-queries.js';
import { RECORDS_DIRECTORY } from '../storage/backup/paths.js';
import { findMarkdownLinks, type MarkdownLink } from './markdown-links.js';
import { getMediaType } from './media-type.js';
import { hasHiddenSegment, readRegularFile, resolveTypedPath } from './read-file.js';
import { type AttachmentSource, createRefusedSource } from './source.js';

export interface LinkingDocument {
  /** The absolute path of the file that contains `text`. */
  path: string;
  text: string;
  /** The directory of the tickets or the plan, whose files `text` may link to. */
  directory: string;
}

/** Each link can cost a git process. */
const MAX_LINK_COUNT = 100;
const URL_PATTERN = /^([a-z][a-z\d+.-]*:|\/\/|#|$)/i;
const MARKDOWN_FILE_PATTERN = /\.(md|markdown)$/i;
/** Where local trackers, Backlog.md and plans keep tickets. */
const TICKET_DIRECTORY_PATTERN = /^(tickets|tasks|drafts|completed|done|archive)$/i;
/** A link to a missing file of any other type may name a source file that the ticket is to create. */
const ATTACHMENT_PATH_PATTERN = /(^|\/)attachments\/|\.(log|txt|csv|tsv|har|zip|gz|docx?|xlsx?)$/i;

const isMedia = (path: string): boolean => /^(image|video|audio)\/|\/pdf$/.test(getMediaType(path));

const decodeTarget = (target: string): string => decodePercent(target.replace(/[?#].*/s, ''));

/** Tries `target` as a URL and as a literal path, relative to the document and then to the checkout. */
function locateTarget(
  target: string,
  { path }: LinkingDocument,
  { root, env }: Checkout,
): { name: string; path: string; stats: Stats } | null {
  const spellings = [...new Set([decodeTarget(target), target, target.replaceAll('\\', '/')])];
  const candidates = [
    ...spellings.map((spelling) => resolve(dirname(path), expandHome(env, spelling))),
    ...spellings.map((spelling) => join(root, spelling)),
  ];
  for (const candidate of candidates) {
    try {
      const linkedPath = resolveTypedPath(candidate);
      return { name: basename(linkedPath), path: realpathSync(linkedPath), stats: statSync(linkedPath) };
    } catch {
      // The next candidate may exist.
    }
  }
  return null;
}

function isTicketFile(realPath: string, { path }: LinkingDocument): boolean {
  const parent = dirname(realPath);
  const isAmongTickets = parent === resolveRealPath(dirname(path)) || TICKET_DIRECTORY_PATTERN.test(basename(parent));
  return MARKDOWN_FILE_PATTERN.test(realPath) && (isAmongTickets || basename(realPath) === PRD_FILE);
}

/** Decides on the file at `realPath`. `text` leaves the link as text, because it names a ticket or a source file. */
function classifyFile(
  realPath: string,
  document: LinkingDocument,
  checkout: Checkout,
): 'attach' | 'text' | { refusal: string } {
  const [root, directory] = [resolveRealPath(checkout.root), resolveRealPath(document.directory)];
  const uploadDirectory = join(directory, 'attachments');
  // A directory that contains the checkout does not make every file in it an attachment.
  const isInDirectory = hasPathPrefix(realPath, hasPathPrefix(root, directory) ? uploadDirectory : directory);
  const isInCheckout = hasPathPrefix(realPath, root);
  if (!isInDirectory && !isInCheckout) return { refusal: "it is outside the repository and the ticket's directory" };
  if (isTicketFile(realPath, document)) return 'text';

  const pathInCheckout = relative(root, realPath);
  const isRecord = pathInCheckout.startsWith(`${RECORDS_DIRECTORY}/`);
  const status = isInCheckout && !(isRecord && isInDirectory) ? getFileStatus(checkout, pathInCheckout) : null;
  if (status === 'tracked' && !isInDirectory) return isMedia(realPath) ? 'attach' : 'text';
  // The stub tracker's directory also has the settings, the lessons and the records of runs.
  const isFormanFile =
    directory === join(root, RECORDS_DIRECTORY) &&
    isRecord &&
    !isMedia(realPath) &&
    !hasPathPrefix(realPath, uploadDirectory);
  if (isFormanFile || hasHiddenSegment(relative(isInDirectory ? directory : root, realPath)))
    return { refusal: 'it is a hidden file, which may hold secrets' };
  // If git ignores the tickets themselves, that says nothing about the files beside them.
  const isDocumentIgnored = (): boolean =>
    getFileStatus(checkout, relative(root, resolveRealPath(document.path))) === 'ignored';
  if (status === 'ignored' && !(isInDirectory && isDocumentIgnored()))
    return { refusal: 'git ignores it, so it may hold secrets' };
  return isInDirectory || isMedia(realPath)
    ? 'attach'
    : { refusal: "it is neither committed nor in the ticket's directory" };
}

function toSource(link: MarkdownLink, document: LinkingDocument, checkout: Checkout): AttachmentSource | null {
  const file = locateTarget(link.target, document, checkout);
  const writtenPath = decodeTarget(link.target);
  if (!file) {
    const isAttachment = link.isImage || isMedia(writtenPath) || ATTACHMENT_PATH_PATTERN.test(writtenPath);
    return isAttachment ? createRefusedSource(writtenPath, 'it does not exist') : null;
  }
  const { name, path, stats } = file;
  if (stats.isDirectory()) return null;
  const verdict = stats.isFile() ? classifyFile(path, document, checkout) : { refusal: 'it is not a regular file' };
  if (verdict === 'text') return null;
  if (verdict !== 'attach') return createRefusedSource(writtenPath, verdict.refusal);
  const { size, mtimeMs } = stats;
  return { key: path, name, size, version: `${size} ${mtimeMs}`, read: () => readRegularFile(path) };
}

/** Returns the local files that `document` links to. Its text is untrusted, so a file that may be private is refused. */
export function listLinkedFiles(document: LinkingDocument, checkout: Checkout): AttachmentSource[] {
  const links = findMarkdownLinks(document.text).filter(({ target }) => !URL_PATTERN.test(target));
  const distinctLinks = [...new Map(links.map((link) => [link.target, link])).values()];
  return distinctLinks.flatMap((link, index) => {
    if (index < MAX_LINK_COUNT) return toSource(link, document, checkout) ?? [];
    return createRefusedSource(link.target, `only the first ${MAX_LINK_COUNT} links of a ticket are read`);
  });
}
