/** Reserves most of the pull request body for the review report. */
const MAX_TEMPLATE_LENGTH = 20_000;

export interface TemplateLine {
  text: string;
  /** A line that has text before a comment is `prose`. */
  kind: 'heading' | 'prose' | 'comment' | 'code';
}

export interface TemplateSection {
  /** Empty for the text before the first heading. */
  heading: string;
  lines: TemplateLine[];
}

function parseHeading(line: string, nextLine: string): string | null {
  const match = /^ {0,3}#{1,6}\s+(.*)$/.exec(line) ?? /^\*\*([^*]+)\*\*:?(?: *\*?\(.*\)\*?:?)?\s*$/.exec(line);
  if (match) return match[1] ?? '';
  return /^\p{L}/u.test(line) && /^(={2,}|-{2,})\s*$/.test(nextLine) ? line : null;
}

/** Returns the closing delimiter of the code block or HTML comment that is open after `line`, or null. */
function getPendingDelimiter(line: string, pendingDelimiter: string | null): string | null {
  if (pendingDelimiter && pendingDelimiter !== '-->')
    return line.trim().startsWith(pendingDelimiter) && /^(`+|~+)$/.test(line.trim()) ? null : pendingDelimiter;
  const fence = pendingDelimiter ? undefined : /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
  if (fence) return fence;
  const commentDelimiter = line.match(/`[^`]*`|<!--|-->/g)?.findLast((token) => !token.startsWith('`'));
  if (!commentDelimiter) return pendingDelimiter;
  return commentDelimiter === '<!--' ? '-->' : null;
}

export function splitTemplate(template: string): TemplateSection[] {
  const lines = template
    .slice(0, MAX_TEMPLATE_LENGTH)
    .replace(/^\ufeff|[\ud800-\udbff]$/g, '')
    // GitHub does not interpret front matter in a pull request template, and would render it as a heading.
    .replace(/^---\r?\n(\w+:.*\r?\n)+---(?=\s|$)/, '')
    .split(/\r?\n/);
  let section: TemplateSection = { heading: '', lines: [] };
  const sections = [section];
  let pendingDelimiter: string | null = null;
  for (const [index, line] of lines.entries()) {
    const heading = pendingDelimiter ? null : parseHeading(line, lines[index + 1] ?? '');
    if (heading !== null) {
      section = { heading, lines: [] };
      sections.push(section);
    }
    const nextDelimiter = getPendingDelimiter(line, pendingDelimiter);
    const isUnderline = section.lines.at(-1)?.kind === 'heading' && /^(={2,}|-{2,})\s*$/.test(line);
    const isCode = [pendingDelimiter, nextDelimiter].some((delimiter) => delimiter && delimiter !== '-->');
    const isComment = pendingDelimiter === '-->' || line.trimStart().startsWith('<!--');
    const kind = heading !== null || isUnderline ? 'heading' : isCode ? 'code' : isComment ? 'comment' : 'prose';
    section.lines.push({ text: line, kind });
    pendingDelimiter = nextDelimiter;
  }
  // An unclosed block or comment would hide the rest of the body.
  if (pendingDelimiter) section.lines.push({ text: pendingDelimiter, kind: 'code' });
  return sections;
}
