/** A simple command of a shell script. */
export interface ScriptCommand {
  /** The first word that is not an assignment, and its offset in the script. */
  program: string;
  offset: number;
  args: string[];
  /** The operator that ends the command. Empty at the end of the script. */
  terminator: string;
}

const OPERATOR_PATTERN = /&&|\|\||;;|[;|\n()]|&(?!>)/y;
const IGNORED_PATTERN = /(?:[ \t\r]|\\\r?\n)+|#.*/y;
const WORD_PART_PATTERN = /\\[\s\S]|'[^']*'|`[^`]*`|[<>]&|&>|[^\s;&|()'"`\\$]|\$(?![({])/y;
const CLOSING_DELIMITERS: Record<string, string> = { '(': ')', '{': '}', '"': '"' };

function matchAt(pattern: RegExp, text: string, offset: number): string {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0] ?? '';
}

/** Returns the offset after the delimiter that closes the one at `offset`, or -1. */
function findClosingOffset(text: string, offset: number): number {
  const expectedDelimiters = [CLOSING_DELIMITERS[text.charAt(offset)]];
  for (let index = offset + 1; index < text.length; index++) {
    const character = text.charAt(index);
    const isQuoted = expectedDelimiters.at(-1) === '"';
    if (character === '\\') index++;
    else if (character === expectedDelimiters.at(-1)) expectedDelimiters.pop();
    else if (character === "'" && !isQuoted) index += Math.max(0, matchAt(WORD_PART_PATTERN, text, index).length - 1);
    else if (character in CLOSING_DELIMITERS && (!isQuoted || text[index - 1] === '$'))
      expectedDelimiters.push(CLOSING_DELIMITERS[character]);
    if (expectedDelimiters.length === 0) return index + 1;
  }
  return -1;
}

/** Returns the offset after the word at `start`, or -1 if a quote is not closed. */
function findWordEnd(text: string, start: number): number {
  let offset = start;
  while (offset >= 0) {
    const part = matchAt(WORD_PART_PATTERN, text, offset);
    if (part) offset += part.length;
    else if (text[offset] === '"') offset = findClosingOffset(text, offset);
    else if (text[offset] === '$') offset = findClosingOffset(text, offset + 1);
    else return offset > start ? offset : -1;
  }
  return -1;
}

/**
 * Splits `text` into simple commands. Returns null for a here-document or invalid quoting. shell-quote cannot be used,
 * because it reports no offsets and drops line breaks.
 */
export function parseShellScript(text: string): ScriptCommand[] | null {
  const commands: ScriptCommand[] = [];
  let command: ScriptCommand | null = null;
  let offset = 0;
  while (offset < text.length) {
    const ignoredText = matchAt(IGNORED_PATTERN, text, offset);
    const operator = ignoredText ? '' : matchAt(OPERATOR_PATTERN, text, offset);
    if (ignoredText || operator) {
      if (operator && (command || operator !== '\n'))
        commands.push({ program: '', offset, args: [], ...command, terminator: operator });
      if (operator) command = null;
      offset += (ignoredText || operator).length;
      continue;
    }
    const endOffset = findWordEnd(text, offset);
    const word = text.slice(offset, endOffset);
    if (endOffset < 0 || /^\d*<<(?!<)/.test(word)) return null;
    if (command?.program) command.args.push(word);
    else command = { program: /^\w+=/.test(word) ? '' : word, offset, args: [], terminator: '' };
    offset = endOffset;
  }
  return command ? [...commands, command] : commands;
}
