import { expect, test } from '@jest/globals';
import type { Command } from 'commander';
import { parse } from 'shell-quote';
import { flattenCommands, getFullCommandName } from '../../../src/cli/program/command-tree.js';
import { getCommandExamples, QUICK_START_EXAMPLES } from '../../../src/cli/program/examples.js';
import { createProgram } from '../../../src/cli/program/index.js';

function renderHelp(command: Command): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part), getOutHelpWidth: () => 80 }).outputHelp();
  return text;
}

/** `memory` is the only command that has both subcommands and an action. */
const hasOwnAction = (command: Command): boolean => command.commands.length === 0 || command.name() === 'memory';

/** Parses `line` and returns the full name of the command that it selects. */
function parseCommandLine(line: string): string {
  const program = createProgram();
  let name = '';
  for (const command of flattenCommands(program).filter(hasOwnAction))
    command.action(() => {
      name = getFullCommandName(command);
    });
  program.parse(parse(line.replace(/ [<>].*/, '')).slice(1) as string[], { from: 'user' });
  return name;
}

test('the help of every command has examples and fits in 80 columns', () => {
  for (const command of flattenCommands(createProgram()).filter((candidate) => candidate.name() !== 'complete')) {
    const help = renderHelp(command);
    expect(help).toContain(`Examples:\n  ${getFullCommandName(command)}`);
    expect(help.split('\n').filter((line) => line.length > 80)).toEqual([]);
  }
});

test('the parser accepts every example', () => {
  for (const [line] of [
    ...getCommandExamples('forman'),
    ...QUICK_START_EXAMPLES.filter(([example]) => !example.endsWith('--help')),
  ])
    expect(line.split(' ').slice(0, 2)).toEqual(parseCommandLine(line).split(' ').slice(0, 2));
});

test.each([
  ['forman stauts', "unknown command 'stauts'. Did you mean status?\nSee `forman --help`."],
  ['forman stop', 'Did you mean pause, cancel or down?'],
  ['forman plan stop', "unknown command 'stop'."],
  ['forman pull --tikcet T-1', 'Did you mean --ticket?\nSee `forman pull --help`.'],
  ['forman resume T-1 use staging', 'For example: `forman resume T-1 --note "use the staging key"`.'],
  ['forman plan import', 'See `forman plan import --help`.'],
])('`%s` fails with a suggestion', (line, expectedMessage) => {
  expect(() => parseCommandLine(line)).toThrow(expectedMessage);
});
