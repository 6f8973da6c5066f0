import { createWordSet } from '../../config/detection/loose-data.js';
import { STEP_VARIABLE } from './protocol.js';
import { parseShellScript, type ScriptCommand } from './shell-script.js';

/** Expands to nothing unless a check keeps going, so a marked script behaves as before during set-up. */
const STEP_PREFIX = `\${${STEP_VARIABLE}:-} `;

const ERREXIT_PATTERN = /^\s*(#!\S+|set) +([-+]?\w+ +)*?-(\w*e|\w*o +errexit)/m;
const NO_ERREXIT_PATTERN = /^set +([-+]?\w+ +)*?\+(\w*e|\w*o +errexit)/;
/** Sourced files that set variables. Any other may define functions, which only the shell can call. */
const ENVIRONMENT_FILE_PATTERN = /(activate|\.env[\w.]*|\/env)"?$/;
/** A make function, or a variable such as `$(Q)` that may expand to a recipe prefix. */
const MAKE_SYNTAX_PATTERN = /^\$[({]([\w-]+\s|\w+[)}][\w.$])/;
/** Commands that check nothing, and that print a shell error if they fail. */
const TRIVIAL_COMMAND_PATTERN = /^((echo|printf|exit|set|cd|export|local|mkdir|rm|true|trap|fi|esac|\})( |$)|\w+=|$)/;

const BLOCK_OPENERS = createWordSet('if for while until case select {');
const BLOCK_CLOSERS = createWordSet('fi done esac }');
const DESTRUCTIVE_PROGRAMS = createWordSet('rm mv find rsync sudo');
/** Builtins, and commands whose failure makes it unsafe or pointless to continue. */
const UNMARKED_PROGRAMS = createWordSet(
  '! . : [ [[ alias break builtin cd command continue cp declare echo eval exec exit export function hash let ln local ' +
    'mkdir popd printf pushd read readonly return set shift shopt source test time trap true type typeset ulimit umask unset wait which',
);

/** Groups the commands outside blocks and subshells into lists that `&&`, `||` and `|` join. */
function groupTopLevelLists(commands: ScriptCommand[]): ScriptCommand[][] {
  const lists: ScriptCommand[][] = [[]];
  // The `)` of a `case` pattern has no `(`.
  const hasCase = commands.some(({ program }) => program === 'case');
  let depth = 0;
  for (const command of commands) {
    const { program, args, terminator } = command;
    const words = /^(then|do|else|function)$/.test(program) ? args : [program];
    const depthChange = Number(words.some((word) => BLOCK_OPENERS.has(word))) - Number(BLOCK_CLOSERS.has(program));
    const isNested = depth > 0 || depthChange > 0 || terminator === '(';
    lists.at(-1)?.push(isNested ? { ...command, program: DESTRUCTIVE_PROGRAMS.has(program) ? program : '' } : command);
    const parenthesisChange = hasCase ? 0 : Number(terminator === '(') - Number(terminator === ')');
    depth = Math.max(0, depth + depthChange + parenthesisChange);
    if (depth === 0 && !/^(&&|\|\||\|)$/.test(terminator)) lists.push([]);
  }
  return lists.filter((list) => list.length > 0);
}

/** Returns the commands whose failure fails the script and which later commands can safely follow. */
function findSteps(text: string): ScriptCommand[] {
  const commands = parseShellScript(text) ?? [];
  const functionNames = new Set(
    commands.flatMap(({ program, args, terminator }) =>
      program === 'function' ? args.slice(0, 1) : terminator === '(' ? [program] : [],
    ),
  );
  const libraryOffset =
    commands.find(({ program, args }) => /^(\.|source)$/.test(program) && !ENVIRONMENT_FILE_PATTERN.test(args[0] ?? ''))
      ?.offset ?? Infinity;
  let exitsOnError = ERREXIT_PATTERN.test(/^#!.*/.exec(text)?.[0] ?? '');
  return groupTopLevelLists(commands).flatMap((list, listIndex, lists) => {
    for (const { program, args } of list) {
      const source = [program, ...args].join(' ');
      exitsOnError = ERREXIT_PATTERN.test(source) || (exitsOnError && !NO_ERREXIT_PATTERN.test(source));
    }
    if (list.some(({ terminator }) => terminator === '||' || terminator === '&')) return [];
    return list.filter(({ program, offset, terminator }, index) => {
      // `set -e` ignores the failure of a command before `&&`.
      const isRequired = listIndex === lists.length - 1 || (exitsOnError && index === list.length - 1);
      const mayBeFunction = functionNames.has(program) || (offset > libraryOffset && !program.includes('/'));
      const isPiped = terminator === '|' || list[index - 1]?.terminator === '|';
      const guardsDeletion = list.slice(index).some((later) => DESTRUCTIVE_PROGRAMS.has(later.program));
      return (
        isRequired &&
        /^[\w./"$~]/.test(program) &&
        !/[<>]/.test(program) &&
        !UNMARKED_PROGRAMS.has(program) &&
        !mayBeFunction &&
        !isPiped &&
        !guardsDeletion
      );
    });
  });
}

/** Prefixes each step of the shell script `text` with the program that records its failure and lets the script go on. */
export function markSteps(text: string, prefix = STEP_PREFIX): string {
  return findSteps(text).reduceRight(
    (marked, { offset }) => marked.slice(0, offset) + prefix + marked.slice(offset),
    text,
  );
}

/** Like `markSteps`, for each recipe line of a Makefile, except those whose errors make ignores. */
export function markRecipeSteps(makefile: string): string {
  if (/^\.ONESHELL\b/m.test(makefile)) return makefile;
  // Matching every logical line keeps the indented continuation of a variable from being taken for a recipe.
  return makefile.replace(/^(\t[@+ ]*)?((?:.*\\\r?\n)*.*)/gm, (line, indent: string | undefined, recipe: string) =>
    indent && !recipe.startsWith('-') && !MAKE_SYNTAX_PATTERN.test(recipe)
      ? indent + markSteps(recipe, `$${STEP_PREFIX}`)
      : line,
  );
}

/** True if the shell script `text` can end at a failure before it has run all of its checks, even with marked steps. */
export function hasEarlyExit(text: string): boolean {
  const exitsOnError = ERREXIT_PATTERN.test(text);
  const commands = parseShellScript(text);
  if (!commands) return exitsOnError || /\bexit\b|&&/.test(text);
  const stepOffsets = new Set(findSteps(text).map(({ offset }) => offset));
  const sources = commands.map(({ program, args }) =>
    [program, ...args].join(' ').replace(/^((then|else|do|\{)( |$))+/, ''),
  );
  const exitIndex = commands.findIndex(({ program, offset, terminator }, index) => {
    const source = sources[index] ?? '';
    if (/^exit [^0]/.test(source)) return !sources[index - 1]?.startsWith('cd ');
    if (program && stepOffsets.has(offset)) return false;
    if (TRIVIAL_COMMAND_PATTERN.test(source) || /^(if|elif|while|until|for|case|done|function)\b/.test(source))
      return false;
    const listEnd = commands.slice(index).find((command) => !/^(&&|\||\))$/.test(command.terminator));
    // The `&&` of a subshell follows its `)`.
    const isChained = terminator === '&&' || (terminator === ')' && commands[index + 1]?.terminator === '&&');
    return listEnd?.terminator !== '||' && terminator !== '|' && (exitsOnError || isChained);
  });
  return exitIndex >= 0 && sources.slice(exitIndex + 1).some((source) => !TRIVIAL_COMMAND_PATTERN.test(source));
}
