import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isWithinDirectory, resolveRealPath } from '../../sandbox/paths.js';

const INSTRUCTION_FILES = ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md'];
const RULES_DIRECTORY = '.claude/rules';
const IMPORT_PATTERN = /(?<=^|\s)@([\w./-]*[\w])/g;
const CODE_SPAN_PATTERN = /```[\s\S]*?```|`[^`\n]*`/g;
const MAX_BYTES = 200_000;

/**
 * Returns the repository's agent instructions with their `@path` imports. Claude loads these itself only together with
 * the project settings, which are untrusted and disabled. Files outside `worktree` are not read.
 */
export function readRepositoryInstructions(worktree: string): string {
  const root = resolveRealPath(worktree);
  const paths = new Set(
    [...INSTRUCTION_FILES.map((name) => join(root, name)), ...listRuleFiles(root)].map(resolveRealPath),
  );
  const sections: string[] = [];
  let remainingBytes = MAX_BYTES;
  // A Set iterator also visits paths added during iteration, once each.
  for (const path of paths) {
    if (!existsSync(path) || !isWithinDirectory(root, path)) continue;
    const stats = statSync(path);
    if (!stats.isFile()) continue;
    if (stats.size > remainingBytes) {
      sections.push(`## ${relative(root, path)}\n\nToo long to include: read it yourself.`);
      continue;
    }
    remainingBytes -= stats.size;
    const text = readFileSync(path, 'utf8');
    sections.push(`## ${relative(root, path)}\n\n${text.trim()}`);
    for (const [, name = ''] of text.replace(CODE_SPAN_PATTERN, '').matchAll(IMPORT_PATTERN)) {
      paths.add(resolveRealPath(resolve(dirname(path), name)));
    }
  }
  return [
    "# The repository's instructions",
    'Follow these, and any CLAUDE.md or AGENTS.md in a folder where you work.',
    ...sections,
  ].join('\n\n');
}

function listRuleFiles(root: string): string[] {
  const directory = join(root, RULES_DIRECTORY);
  if (!existsSync(directory) || !isWithinDirectory(root, directory) || !statSync(directory).isDirectory()) return [];
  return listMarkdownFiles(directory).sort();
}

/** Does not follow directory symlinks, which could leave the worktree or form a cycle. */
function listMarkdownFiles(directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) return listMarkdownFiles(path);
    return entry.name.endsWith('.md') ? [path] : [];
  });
}
