import type { Command } from 'commander';
import { createLazyAction } from './lazy-action.js';
import { createDetachOption } from './options.js';

const loadHandlers = () => import('../commands/engine.js');

export function registerEngineCommands(program: Command): void {
  program.commandsGroup('Engine:');
  program
    .command('up')
    .description("start Temporal and this repository's worker")
    .action(createLazyAction(async () => (await loadHandlers()).runUpCommand));
  program
    .command('down')
    .description('stop Temporal, every worker and all agents; work is kept')
    .action(createLazyAction(async () => (await loadHandlers()).runDownCommand));
  program
    .command('ui [id]')
    .description("open the Temporal UI, at a ticket's run if one is named")
    .option('--no-open', 'only print the address')
    .action(createLazyAction(async () => (await loadHandlers()).openTemporalUi));
  program
    .command('worker')
    .description('run the worker in the foreground')
    .action(createLazyAction(async () => (await loadHandlers()).runWorkerCommand));
  program
    .command('move <id>')
    .description("bring a lost host's run to this one, and follow it")
    .addOption(createDetachOption())
    .action(createLazyAction(async () => (await import('../commands/move.js')).runMoveCommand));
  program
    .command('gc')
    .description('free the worktrees, refs and logs of finished runs')
    .action(createLazyAction(async () => (await loadHandlers()).runGcCommand));
}
