import type { Command, CommanderError } from 'commander';
import { UserError } from '../../domain/errors.js';
import { flattenCommands, getFullCommandName } from './command-tree.js';
import { getCommandExamples } from './examples.js';

/** Maps the command names of other tools to forman's, which spelling suggestions would not find. */
const SYNONYMS: [RegExp, string][] = [
  [/^(add|create|new)$/, 'push'],
  [/^(run|start|work)$/, 'pull'],
  [/^(list|ls|ps|show)$/, 'status'],
  [/^(continue|retry)$/, 'resume'],
  [/^(stop|kill|abort)$/, 'pause, cancel or down'],
  [/^close$/, 'done'],
  [/^(clean|prune)$/, 'gc'],
  [/^(login|setup)$/, 'init'],
];

function formatUsageError(command: Command, { code, message }: CommanderError): string {
  const name = getFullCommandName(command);
  const [unknownName = ''] = command.args;
  const synonym =
    code === 'commander.unknownCommand' &&
    !command.parent &&
    SYNONYMS.find(([pattern]) => pattern.test(unknownName))?.[1];
  const [problem = '', suggestion] = message.replace(/^error: /, '').split(/\n\((.*)\)/);
  const isArityError = /^commander\.(missing|excess)Argument/.test(code);
  const [example] = isArityError ? getCommandExamples(name) : [];
  return [
    [problem.replace(/\.?$/, '.'), synonym ? `Did you mean ${synonym}?` : suggestion].filter(Boolean).join(' '),
    `${example ? `For example: \`${example[0]}\`. ` : ''}See \`${name} --help\`.`,
  ].join('\n');
}

/** Makes the parser throw a UserError that refers to the failing subcommand's help, instead of exiting. */
export function configureUsageErrors(program: Command): void {
  for (const command of flattenCommands(program))
    command.configureOutput({ outputError: () => {} }).exitOverride((error) => {
      throw /^commander\.(help|version)/.test(error.code)
        ? error
        : new UserError('usage', formatUsageError(command, error));
    });
}
