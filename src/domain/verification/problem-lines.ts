/** A line of a failed command's output that may describe a problem. */
export interface ProblemLine {
  text: string;
  /** Equal for the same problem in two runs, even if it has moved within its file. */
  key: string;
}

const MAX_LINE_LENGTH = 2000;

/** Lines that accompany problems or report progress. Every other line counts, because linters share no format. */
const NOISE_PATTERNS = [
  /^[^\p{L}\p{N}]*$/u,
  // Code frames, stack frames, and the messages of package managers and make.
  /^(>\s*)?\d*\s*[|│](?!.+[|│]$)|^at .*(:\d+\)?|\))( \{)?$|^\$ /,
  /^(npm|pnpm|yarn) (ERR!|error|warn|WARN|notice|run v)|^info |^ELIFECYCLE|^make(\[\d+\])?: (\*\*\* \[|Entering|Leaving)/,
  /^(Compiling|Checking|Checked|Finished|Download\w+|Updating|Linting|Building|Running|Scanning|Done|Duration|Start at|Time:)\s(?!.*(: |fail|error|warn|found|invalid|missing|\bbad\b|\bnot\b))/i,
  /^(Compiling|Checking|Downloaded) \S+ v\d|^\[warn\] Code style issues found/,
  // Passed tests, and the summaries of test runners.
  /^(ok|PASS|PASSED|[✓✔√▶]|--- PASS:|=== RUN|# Subtest:)\s|((\.\.\.|:) (ok|OK)|PASSED( +\[ *\d+%\])?)$/,
  /^(\S+\.py )?[.sxXFE]+ +\[ *\d+%\]$|^[sxXFE]*\.[.sxXFE]*$/,
  /^(Test Suites|Test Files|Tests|Snapshots):? +\d|^[#ℹ] (tests|suites|pass|skipped|todo|duration_ms) |^(Ran|collected) \d+ |^1\.\.\d+$/,
  // Coverage tables.
  /^[^|]+(\|\s*[\d.]+\s*){3,}\||^\S+( +\d+){2,4} +[\d.]+%/,
];

/** The two lines that npm and pnpm print before a script. */
const SCRIPT_BANNER_PATTERN = /(?<=^\n?|\n\n)> .*\n> .*(?=\n\n|\n?$)/g;

const COUNTED_PROBLEM =
  '(?:errors?|problems?|failures?|failed|failing|warnings?|issues?|violations?|offenses?|fixable)';
const COUNT_PATTERN = new RegExp(
  `(?<![\\w.:]|(?:test|check|file) )(\\d+) (?:previous )?(${COUNTED_PROBLEM})\\b|\\b(${COUNTED_PROBLEM})[=:] ?(\\d+)\\b(?![.:])`,
  'gi',
);
/** A line that has a count and these words only is a summary. */
const SUMMARY_PATTERN = new RegExp(
  `^(?:[^\\p{L}]|\\b(?:${COUNTED_PROBLEM}|found|in|and|of|total|files?|checks?|tests?|checked|source|passed|passing|skipped|potentially|with|the|fix|option|same|starting|at|lint|detected|s|ms)\\b|(?<=\\d)m?s\\b|\\S+\\.\\w+:\\d+$)*$`,
  'iu',
);

const VOLATILE_PATTERNS: [RegExp, string][] = [
  [/\/(?:private\/)?(?:tmp|var\/folders)\/\S+/g, '/tmp'],
  [/\d{4}-\d\d-\d\d[T ]?[\d:._Z+-]*|\b\d\d:\d\d:\d\d\b/g, '0'],
  [/\b0x[0-9a-f]+\b|\b(?=[a-f]*\d)[0-9a-f]{8,}\b/g, '0'],
  [/\b\d+(?:\.\d+)? ?(?:[mµn]?s|sec(?:onds?)?|[kKM]i?B)\b|\b\d+(?:\.\d+)?%|duration_ms:? [\d.]+/g, '0'],
  // Positions: `a.ts:3:4`, `a.ts(3,4)`, `3:4  error` and `line 3`.
  [
    /(?<=\S):\d+(?::\d+)*\b|\(\d+, ?\d+\)|^\d+:(?:\d+)?|\b(?:lines?|col(?:umn)?|pid|port) \d+|^@@ .* @@|^not ok \d+/gi,
    ':',
  ],
  [/\b\d+ (?:source )?(?:files?|tests?|modules?|packages?|passed|passing)\b/g, '0'],
  [/\s+/g, ' '],
];

function normalizeLine(line: string): string {
  return VOLATILE_PATTERNS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), line);
}

function listCounts(line: string): [kind: string, count: number][] {
  return [...line.matchAll(COUNT_PATTERN)].map(([, count, kind, prefixedKind, suffixedCount]) => [
    (kind ?? prefixedKind ?? '').toLowerCase().replace(/s$/, ''),
    Number(count ?? suffixedCount),
  ]);
}

/** A total such as `3 errors`. Some tools print nothing else about a problem. */
export interface ProblemTotal {
  text: string;
  count: number;
}

export interface Problems {
  lines: ProblemLine[];
  /** By the kind of problem. */
  totals: Map<string, ProblemTotal>;
}

export function extractProblems(output: string): Problems {
  const problems: Problems = { lines: [], totals: new Map() };
  const rawLines = output
    .replace(SCRIPT_BANNER_PATTERN, '')
    .split('\n')
    .map((line) => line.slice(0, MAX_LINE_LENGTH).trimEnd());
  let heading = '';
  for (const [index, rawLine] of rawLines.entries()) {
    const line = rawLine.trim();
    const isIndented = line !== rawLine;
    // ESLint and others print a file's name once, above its problems.
    if (!isIndented && line) heading = /^\S*[./]\S+$/.test(line) ? line : '';
    if (NOISE_PATTERNS.some((pattern) => pattern.test(line))) continue;
    const counts = listCounts(line);
    if (counts.length > 0 && SUMMARY_PATTERN.test(line)) {
      for (const [kind, count] of counts)
        problems.totals.set(kind, { text: line, count: count + (problems.totals.get(kind)?.count ?? 0) });
      continue;
    }
    // Rust and Ruff print the file's name below the problem.
    const location = /^\s*--> (.*)/.exec(rawLines[index + 1] ?? '')?.[1] ?? '';
    const isHeading = line === heading && /^\s+\S/.test(rawLines[index + 1] ?? '');
    if (isHeading || line.startsWith('--> ')) continue;
    const parts = [isIndented ? heading : '', line, location].filter(Boolean);
    problems.lines.push({ text: parts.join(' '), key: parts.map(normalizeLine).join(' ') });
  }
  return problems;
}

/** Returns a function that tells whether a key is among `keys`, and uses up one occurrence of it. */
export function createKeyConsumer(keys: string[]): (key: string) => boolean {
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return (key) => {
    const count = counts.get(key) ?? 0;
    counts.set(key, count - 1);
    return count > 0;
  };
}

/** Divides the problems in `output` into those that `baseOutput` lacks and those that it has too. */
export function compareOutputs(output: string, baseOutput: string): { added: string[]; known: string[] } {
  const [problems, baseProblems] = [extractProblems(output), extractProblems(baseOutput)];
  const consumeBaseKey = createKeyConsumer(baseProblems.lines.map(({ key }) => key));
  const [added, known]: [string[], string[]] = [[], []];
  for (const { key, text } of problems.lines) (consumeBaseKey(key) ? known : added).push(text);
  const totals = [...problems.totals];
  const increasedTotals = totals.filter(([kind, { count }]) => count > (baseProblems.totals.get(kind)?.count ?? 0));
  const listTexts = (entries: typeof totals): string[] => [...new Set(entries.map(([, { text }]) => text))];
  return {
    added: added.length > 0 ? added : listTexts(increasedTotals),
    known:
      known.length > 0
        ? known
        : listTexts(totals.filter((total) => !increasedTotals.includes(total) && total[1].count > 0)),
  };
}

/** Keeps the lines of `output` that `otherOutput` has too. Numbers that differ between the two become zero. */
export function intersectOutputs(output: string, otherOutput: string): string {
  const maskNumbers = (line: string): string => line.replace(/\d+/g, '0');
  const toKey = (line: string): string => normalizeLine(line.slice(0, MAX_LINE_LENGTH).trim());
  const otherKeys = otherOutput.split('\n').map(toKey);
  const [exactKeys, maskedKeys] = [new Set(otherKeys), new Set(otherKeys.map(maskNumbers))];
  return output
    .split('\n')
    .flatMap((line) => {
      const key = toKey(line);
      if (exactKeys.has(key)) return [line];
      if (!maskedKeys.has(maskNumbers(key))) return [];
      return [listCounts(line).length > 0 ? line : maskNumbers(line)];
    })
    .join('\n');
}
