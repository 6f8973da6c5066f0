import { type Command, Option } from 'commander';
import { TICKET_TYPES } from '../../domain/ticket/ticket.js';
import { createLazyAction } from './lazy-action.js';
import { createAnyOption, createDetachOption, createStackOption } from './options.js';

export function registerWorkCommands(program: Command): void {
  program.commandsGroup('Work:');
  program
    .command('push [prose...]')
    .description('turn prose into tickets, after a short conversation')
    .option('-y, --yes', 'file without the conversation')
    .option('--dry-run', 'show the draft, and change nothing')
    .option('--attach <file>', 'attach an image or file; repeatable', (path, paths: string[] = []) => [...paths, path])
    .addOption(
      new Option('--type <type>', 'quick skips planning, and a goal is split into tickets').choices(TICKET_TYPES),
    )
    .action(createLazyAction(async () => (await import('../push/push.js')).runPushCommand));
  program
    .command('pull [id]')
    .description('take a ticket, or the next ready one, to a pull request')
    .addOption(new Option('--ticket <id>', 'the same as [id]: start, follow or resume its run').conflicts('all'))
    .option('--all', 'work every ready ticket')
    .option('--plan-only', 'show the plan, and build only after `forman approve`')
    .addOption(createAnyOption())
    .addOption(createStackOption())
    .addOption(createDetachOption())
    .action(createLazyAction(async () => (await import('../commands/pull.js')).pullTicket));
  program
    .command('watch')
    .description('keep picking tickets in the background')
    .option('--stop', 'stop picking; runs in flight go on')
    .addOption(createAnyOption())
    .addOption(createStackOption())
    .action(createLazyAction(async () => (await import('../commands/backlog.js')).watchBacklog));
}
