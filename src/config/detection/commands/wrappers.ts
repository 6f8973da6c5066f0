import { splitAssignments } from '../shell-script.js';
import { parseManagerCommand } from './package-scripts.js';

/** A command without the programs that only start it. */
export interface UnwrappedCommand {
  words: string[];
  env: Record<string, string>;
  /** The project environment that a wrapper activates. */
  environment: 'node' | 'python' | null;
}

/** Each pattern matches the words of a wrapper. Its options follow. */
const WRAPPERS: [RegExp, UnwrappedCommand['environment']][] = [
  [/^(env|time|exec|timeout \d\S*|cross-env|(c8|nyc)(?! report)) /, null],
  [/^(npx|bunx|bun x|(npm|pnpm|yarn) exec) /, 'node'],
  [/^(uv|poetry) run /, 'python'],
  [/^(python[\d.]* -m )?coverage run (?=(\S+ )*-m )/, null],
];
const OPTION_WITH_VALUE = /^(--(python|reporter|source)|-r)$/;
/** These options change which packages the command sees. */
const INSTALLING_OPTION =
  /^(-p|--(package|with|extra|all-extras|group|only-group|all-groups|isolated|project|directory))(=|$)/;

function skipOptions(words: string[]): string[] {
  const start = words.findIndex(
    (word, index) => !word.startsWith('-') && !OPTION_WITH_VALUE.test(words[index - 1] ?? ''),
  );
  return start < 0 ? [] : words.slice(start);
}

export function unwrapCommand(command: UnwrappedCommand): UnwrappedCommand {
  const { words, env, environment } = command;
  const [program = '', ...args] = words;
  const [, binDirectory, name] = /^(?:\.\/)?(node_modules\/\.bin|\.?venv\/bin)\/([^/]+)$/.exec(program) ?? [];
  if (binDirectory && name)
    return unwrapCommand({
      env,
      words: [name, ...args],
      environment: binDirectory.includes('venv') ? 'python' : 'node',
    });
  for (const [pattern, wrapperEnvironment] of WRAPPERS) {
    const [match] = pattern.exec(words.join(' ')) ?? [];
    if (!match) continue;
    const wrapperArgs = words.slice(match.trim().split(' ').length);
    const innerWords = skipOptions(wrapperArgs);
    const inner = splitAssignments(innerWords);
    const options = wrapperArgs.slice(0, wrapperArgs.length - innerWords.length);
    if (inner.words.length === 0 || options.some((option) => INSTALLING_OPTION.test(option))) break;
    return unwrapCommand({
      words: inner.words,
      env: { ...env, ...inner.env },
      environment: wrapperEnvironment ?? environment,
    });
  }
  return command;
}

/** pnpm, Yarn and Bun run a dependency's program if no script has the name. Returns that program's command. */
export function unwrapImplicitExec(words: string[]): string[] | null {
  const command = parseManagerCommand(words);
  if (!command || command.manager === 'npm' || command.path !== '.' || command.selectors.length > 0) return null;
  return command.rest.slice(command.rest[0] === 'run' ? 1 : 0);
}
