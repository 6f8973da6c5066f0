import { Command, Option } from 'commander';
import { VERSION } from '../../client/version.js';
import { TRACKER_KINDS } from '../../domain/ticket/ticket.js';
import { registerEngineCommands } from './engine-commands.js';
import { configureHelp } from './help.js';
import { registerIntegrationCommands } from './integration-commands.js';
import { registerMemoryCommands } from './memory-commands.js';
import { registerPlanCommands } from './plan-commands.js';
import { registerQueryCommands } from './query-commands.js';
import { registerRunControlCommands } from './run-control-commands.js';
import { registerServiceCommands } from './service-commands.js';
import { registerJiraCommands, registerSetupCommands } from './setup-commands.js';
import { configureUsageErrors } from './usage-errors.js';
import { registerWorkCommands } from './work-commands.js';

export function createProgram(): Command {
  const program = new Command('forman')
    .description(
      'Turns prose into tickets, and has coding agents work them until a verified pull request waits for you.',
    )
    .version(VERSION, '-V, --version', 'print the version')
    .option('--repo <dir>', 'the repository to work on (default: this one)')
    .addOption(new Option('--tracker <kind>', 'where the tickets are').choices(TRACKER_KINDS))
    .addOption(
      new Option('--linear <mode>', 'the same as --tracker stub or linear')
        .choices(['stub', 'graphql'])
        .conflicts('tracker'),
    )
    .option('--json', 'print one JSON document')
    .helpOption('-h, --help', 'show this help');
  registerWorkCommands(program);
  registerPlanCommands(program);
  registerQueryCommands(program);
  registerMemoryCommands(program);
  registerRunControlCommands(program);
  registerSetupCommands(program);
  registerJiraCommands(program);
  registerIntegrationCommands(program);
  registerEngineCommands(program);
  registerServiceCommands(program);
  configureHelp(program);
  configureUsageErrors(program);
  return program;
}
