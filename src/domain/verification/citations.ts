import { isCodeFile } from './test-files.js';

/** A file that the evidence of a criterion names. */
export interface Citation {
  /** As the reviewer wrote it. */
  text: string;
  /** The files of the commit that `text` can mean. */
  paths: string[];
  /** The test that is named directly after the path, as in `a.test.js: "adds"` or `test_a.py::test_add`. */
  testName: string | null;
}

const PATH_TOKEN = /[\p{L}\p{N}_@+./[\]$-]+/gu;
const TEST_NAME_SUFFIX =
  /^`?(?::\d+(?:-\d+)?)?(?:::(?<identifier>[\w:]+)|`?:?\s*["“](?<title>.+?)["”](?![\p{L}\p{N}]))/u;
const MAX_PATHS_PER_CITATION = 10;

function resolvePath(text: string, trackedPaths: string[]): string[] {
  // An ordinary word such as "test" or "build" may also be the name of a script.
  if (!/[./]|^[A-Z]\w*file$/.test(text)) return [];
  if (trackedPaths.includes(text)) return [text];
  const shortenedMatches = trackedPaths.filter((path) => path.endsWith(`/${text}`));
  if (shortenedMatches.length > 0 || !text.startsWith('/')) return shortenedMatches.slice(0, MAX_PATHS_PER_CITATION);
  // An absolute path is in the reviewer's worktree.
  return trackedPaths
    .filter((path) => text.endsWith(`/${path}`))
    .sort((a, b) => b.length - a.length)
    .slice(0, 1);
}

/** Finds the files of `trackedPaths` that `evidence` names, and the paths of source files that are not among them. */
export function extractCitations(evidence: string, trackedPaths: string[]): Citation[] {
  const citations: Citation[] = [];
  let quotationEnd = 0;
  for (const { 0: token, index } of evidence.matchAll(PATH_TOKEN)) {
    if (index < quotationEnd) continue;
    const text = token.replace(/^\[?(\.\/)?|[.\]-]+$/g, '');
    const paths = resolvePath(text, trackedPaths);
    // "Node.js" is no path, and neither is a URL.
    const isPathLike = isCodeFile(text) && /\/|[._-](test|spec)\.|^test_/.test(text) && !text.startsWith('//');
    if (paths.length === 0 && !isPathLike) continue;
    const suffix = TEST_NAME_SUFFIX.exec(evidence.slice(index + token.length));
    quotationEnd = index + token.length + (suffix?.[0].length ?? 0);
    citations.push({ text, paths, testName: suffix?.groups?.identifier ?? suffix?.groups?.title ?? null });
  }
  return citations;
}
