import { type ParseEntry, parse } from 'shell-quote';

/** One simple command. A word keeps `$NAME` for an unknown variable, and `${{…}}` for an unknown CI expression. */
export interface ShellCommand {
  env: Record<string, string>;
  words: string[];
  /** The words that the shell expands as patterns. */
  globs: string[];
  /** The file to which the command's output is redirected. */
  outputPath?: string;
  /** The control operator that follows the command. The end of a line is `\n`. */
  operator: string;
}

export interface ShellScript {
  commands: ShellCommand[];
  /** True if the script has conditions, loops, functions, subshells or here-documents, so `commands` is approximate. */
  hasControlFlow: boolean;
}

const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const KEYWORD = /^(if|then|elif|else|fi|do|done|while|until|esac|!|\{|\})$/;
const HEADER_KEYWORD = /^(for|case|function|select)$/;
const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1.*\n[\s\S]*?^\s*\2$/gm;
const CI_EXPRESSION = /\$\{\{.*?\}\}/g;
/** `shell-quote` would split a CI expression at its spaces and reject its braces. */
const EXPRESSION_PLACEHOLDER = /\uE000(\d+)\uE000/g;

export function quoteWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function formatWords(words: string[], globs: string[] = []): string {
  const isPlainGlob = (word: string): boolean => globs.includes(word) && /^[\w@+=:,./*?-]+$/.test(word);
  return words.map((word) => (isPlainGlob(word) ? word : quoteWord(word))).join(' ');
}

/** Moves the leading `NAME=value` words of `words` to `env`. */
export function splitAssignments(words: string[]): Pick<ShellCommand, 'env' | 'words'> {
  const env: Record<string, string> = {};
  for (const [index, word] of words.entries()) {
    const [, name, value = ''] = ASSIGNMENT.exec(word) ?? [];
    if (!name) return { env, words: words.slice(index) };
    env[name] = value;
  }
  return { env, words: [] };
}

function tokenizeLine(line: string, variables: Map<string, string>): ParseEntry[] | null {
  // `shell-quote` does not split an expanded value into words.
  const expand = (name: string): string =>
    /^\S*$/.test(variables.get(name) ?? ' ') ? (variables.get(name) ?? '') : `$${name}`;
  try {
    return parse(line.replace(/(^|\s)[\d&](?=[<>])/g, '$1'), expand);
  } catch {
    return null;
  }
}

/** Splits `text` into simple commands without redirections, expanding `initialVariables` and its own assignments. */
export function parseShellScript(text: string, initialVariables: Record<string, string> = {}): ShellScript {
  const variables = new Map(Object.entries(initialVariables));
  const expressions: string[] = [];
  const source = text
    .replace(HERE_DOCUMENT, '(:)')
    .replace(CI_EXPRESSION, (expression) => `\uE000${expressions.push(expression) - 1}\uE000`)
    .replaceAll('\\\n', '')
    .replace(/(&&|\|)[ \t]*\n/g, '$1 ');
  const script: ShellScript = { commands: [], hasControlFlow: false };
  let [words, globs]: [string[], string[]] = [[], []];

  let outputPath: string | undefined;

  const endCommand = (operator: string): void => {
    const start = words.findIndex((word) => !KEYWORD.test(word));
    const isHeader = HEADER_KEYWORD.test(words[start] ?? '');
    if (isHeader || (words.length > 0 && start !== 0) || /[()]|;;/.test(operator)) script.hasControlFlow = true;
    const command = splitAssignments(start < 0 || isHeader ? [] : words.slice(start));
    const assigned = command.words[0] === 'export' ? splitAssignments(command.words.slice(1)) : command;
    if (assigned.words.length === 0) for (const entry of Object.entries(assigned.env)) variables.set(...entry);
    if (command.words.length > 0) script.commands.push({ ...command, globs, outputPath, operator });
    [words, globs, outputPath] = [[], [], undefined];
  };

  for (const line of source.split('\n').filter((candidate) => !/^\s*#/.test(candidate))) {
    const tokens = tokenizeLine(line, variables);
    const hasOpenQuote = /['"]/.test(line.replace(/\\.|'[^']*'|"(\\.|[^"\\])*"|\s#.*/g, ''));
    if (!tokens || hasOpenQuote) script.hasControlFlow = true;
    let redirection = '';
    for (const token of tokens ?? []) {
      if (typeof token !== 'string' && 'comment' in token) break;
      if (typeof token !== 'string' && token.op !== 'glob') {
        redirection = /^[<>](?!\()/.test(token.op) ? token.op : '';
        if (!redirection) endCommand(token.op);
        continue;
      }
      const rawWord = typeof token === 'string' ? token : token.pattern;
      const word = rawWord.replace(EXPRESSION_PLACEHOLDER, (_, index: string) => expressions[Number(index)] ?? '');
      if (typeof token !== 'string') globs.push(word);
      if (/^>>?$/.test(redirection)) outputPath = word;
      if (!redirection && word !== '') words.push(word);
      redirection = '';
    }
    endCommand('\n');
  }
  return script;
}
