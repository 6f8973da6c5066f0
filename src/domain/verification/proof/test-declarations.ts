/** A test as its source file declares it. */
export interface TestDeclaration {
  /** The title or function name, without that of an enclosing suite. */
  name: string;
  /** The significant lines, which are equal if the test was only moved or indented. */
  body: string;
}

const DECLARATION_PATTERNS = [
  // JavaScript, RSpec and bats.
  /(?<![\w.$])(?:t\.|Deno\.)?(?:it|test|specify|scenario)(?:\.\w+){0,3}(?:\s{0,80}\(\s{0,80}| )(?<quote>['"`])(?<name>(?:\\.|(?!\k<quote>)[^\\\n]){1,500})\k<quote>/g,
  // Python, Minitest, PHPUnit and Go.
  /\b(?:def|function) +(?<name>test\w*)|^func +(?:\([^)\n]*\) *)?(?<goName>(?:Test|Example|Fuzz)\w*)/gm,
  // Rust, JUnit and .NET.
  /(?:#\[(?:\w+::)?r?s?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)[^{}]{0,500}?\b(?:fn|fun|void|Task) +`?(?<name>[\w ]+)/g,
];

const COMMENT_LINE = /^(\/\/|\/\*|\*( |\/|$)|#( |$))/;

/** Returns the trimmed lines of `text` that are neither blank nor comments. */
export function getSignificantLines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !COMMENT_LINE.test(line));
}

const getIndentation = (line: string): number => line.search(/\S/);

/** Returns the index after the last line of the block whose header is `lines[headerIndex]`. */
function findBlockEnd(lines: string[], headerIndex: number): number {
  const indentation = getIndentation(lines[headerIndex] ?? '');
  let index = headerIndex + 1;
  for (; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const isDelimiter = getIndentation(line) === indentation && /^\s*([{})\]]|end\b)/.test(line);
    if (line.trim() !== '' && getIndentation(line) <= indentation && !isDelimiter) break;
  }
  return index;
}

/** Returns the index of the first decorator or attribute that belongs to `lines[headerIndex]`. */
function findBlockStart(lines: string[], headerIndex: number, minIndex: number): number {
  let start = headerIndex;
  for (let index = headerIndex - 1; index >= minIndex && lines[index]?.trim(); index--) {
    if (/^\s*(@|#\[|\[\w)/.test(lines[index] ?? '')) start = index;
  }
  return start;
}

/** Finds the tests in a source file by pattern and indentation. It misses tests whose names are computed. */
export function extractTestDeclarations(text: string): TestDeclaration[] {
  const lines = text.replace(/^\ufeff/, '').split('\n');
  const source = lines.join('\n');
  const matches = DECLARATION_PATTERNS.flatMap((pattern) => [...source.matchAll(pattern)]).sort(
    (a, b) => a.index - b.index,
  );
  const declarations: TestDeclaration[] = [];
  let [headerIndex, lineOffset, previousEnd] = [0, 0, 0];
  for (const { index, groups, 0: matchedText } of matches) {
    // A title may be on the line after its call, but a function's name is on the line of its header.
    const offset = groups?.quote ? index : index + matchedText.length - 1;
    while (lineOffset + (lines[headerIndex]?.length ?? 0) < offset)
      lineOffset += (lines[headerIndex++]?.length ?? 0) + 1;
    if (COMMENT_LINE.test(lines[headerIndex]?.trim() ?? '')) continue;
    const start = findBlockStart(lines, headerIndex, previousEnd);
    previousEnd = findBlockEnd(lines, headerIndex);
    declarations.push({
      name: (groups?.name ?? groups?.goName ?? '').replace(/\\(.)/g, '$1').trim(),
      body: getSignificantLines(lines.slice(start, previousEnd).join('\n')).join('\n'),
    });
  }
  return declarations;
}

/** True if a runner's `reportedName`, with its suites, parameters and subtests, is that of `declaredName`. */
export function matchesDeclaredName(reportedName: string, declaredName: string): boolean {
  if (declaredName === '') return false;
  for (let index = reportedName.indexOf(declaredName); index !== -1; ) {
    const hasSuitePrefix = /(^| > |::)$/.test(reportedName.slice(0, index));
    if (hasSuitePrefix && /^($| > |::|\[|\/)/.test(reportedName.slice(index + declaredName.length))) return true;
    index = reportedName.indexOf(declaredName, index + 1);
  }
  return false;
}
