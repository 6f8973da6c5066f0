import { dirname, join } from 'node:path';
import { listEntries, readSmallFile } from './file-system.js';

const SOURCE_EXTENSION = /\.([cm]?[jt]sx?|py|rb|pl|pm|php|lua|ps1|(ba|z)?sh|jar)$/;

export const isSourceFile = (path: string): boolean => SOURCE_EXTENSION.test(path);

/** Each matches the name of a file or directory next to a script, with or without its extension. */
const IMPORT_PATTERNS = [
  /(?<![\w./])\.\/([\w@-][\w.@-]*)/g,
  /(?:^|;)\s*(?:from|import)\s+(\w+)/gm,
  /(?<=\bimport[ \t][\w., \t]{0,200}),[ \t]*(\w+)/g,
  /\b(?:new URL|with_name|import_module)\(['"]([\w-][\w.-]*)/g,
  /\brequire_relative\s*\(?['"]([\w-]+)/g,
  /(?:dirname|__file__|__dir__)\b[^\n/,]*[/,]\s*['"]?([\w-][\w.-]*)/gi,
];

/** Returns the names of the entries next to the script `file` that it imports, directly or through another of them. */
export function findImportedSiblings(file: string): string[] {
  const directory = dirname(file);
  const siblings = listEntries(directory).map(({ name }) => name);
  const importedNames = new Set<string>();
  const pendingFiles = [file];
  for (const path of pendingFiles) {
    const text = readSmallFile(path);
    const references = new Set(
      IMPORT_PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)].map((match) => match[1])),
    );
    // TypeScript imports `x.ts` as `x.js`.
    const stems = new Set([...references].map((name) => name?.replace(SOURCE_EXTENSION, '')));
    for (const name of siblings) {
      const isSource = isSourceFile(name);
      const isImported = isSource
        ? stems.has(name.replace(SOURCE_EXTENSION, '')) || text.includes(name)
        : references.has(name);
      if (!isImported || importedNames.has(name)) continue;
      importedNames.add(name);
      if (isSource) pendingFiles.push(join(directory, name));
    }
  }
  return [...importedNames];
}
