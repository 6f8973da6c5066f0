import type { Command } from 'commander';
import { formatTable } from '../layout.js';
import { flattenCommands, getFullCommandName } from './command-tree.js';
import { type Example, getCommandExamples, QUICK_START_EXAMPLES } from './examples.js';

const EXIT_CODES_HELP = `Exit codes: 0 in review (any verdict) or nothing to do, 1 a person is needed,
2 could not start, 130 Ctrl-C.`;
const GLOBAL_OPTIONS_HELP = 'Every command also takes --repo <dir>, --tracker <kind> and --json.';

function formatEpilogue(examples: Example[], footer: string): string {
  const rows = formatTable(examples.map(([line, purpose]) => [`  ${line}`, `# ${purpose}`]));
  return [...(rows.length > 0 ? ['', 'Examples:', ...rows] : []), '', footer].join('\n');
}

export function configureHelp(program: Command): void {
  for (const command of flattenCommands(program)) {
    // List subcommands without their arguments, so that the descriptions fit in 80 columns.
    command.configureHelp({ subcommandTerm: (subcommand) => subcommand.name() });
    command.addHelpText('after', () =>
      command.parent
        ? formatEpilogue(getCommandExamples(getFullCommandName(command)), GLOBAL_OPTIONS_HELP)
        : formatEpilogue(QUICK_START_EXAMPLES, EXIT_CODES_HELP),
    );
    if (command.commands.length > 0)
      command.addHelpCommand(
        command
          .createCommand('help')
          .argument('[command]')
          .description("show a command's help")
          .helpGroup(command.parent ? 'Commands:' : 'Set up:'),
      );
  }
}
