import { type Command, Option } from 'commander';
import { createLazyAction } from './lazy-action.js';
import { createAnyOption, createStackOption, parseBoardPort } from './options.js';

export function registerQueryCommands(program: Command): void {
  program.commandsGroup('Look:');
  program
    .command('status [id]')
    .description('show all runs, or one in detail')
    .action(createLazyAction(async () => (await import('../commands/status.js')).showStatus));
  program
    .command('next')
    .description('show what would be picked, and why the rest waits')
    .addOption(createAnyOption())
    .addOption(createStackOption())
    .action(createLazyAction(async () => (await import('../commands/backlog.js')).showNextTickets));
  program
    .command('inbox')
    .description('list the decisions that wait for you')
    .action(createLazyAction(async () => (await import('../commands/inbox.js')).showInbox));
  program
    .command('spending')
    .description("show today's spending and its cap, and totals by day, ticket and host")
    .action(createLazyAction(async () => (await import('../commands/spending.js')).showSpending));
  program
    .command('review [id]')
    .description('list finished work in merge order, or show one diff')
    .action(createLazyAction(async () => (await import('../commands/review.js')).showReview));
  program
    .command('logs <id>')
    .description("show what a ticket's agents did")
    .addOption(
      new Option('-f, --follow', 'keep showing it while the run works').conflicts(['sessions', 'session', 'prompts']),
    )
    .option('--sessions', 'list the agent sessions, with their tokens, their cost and why they failed')
    .option('--session <name>', "show the prompt and answer of one session, or of a task's or a role's")
    .option('--prompts', 'show the prompt and answer of every session')
    .action(createLazyAction(async () => (await import('../commands/logs.js')).showLogs));
  program
    .command('board')
    .description('see and steer everything in the browser')
    .option('--port <port>', 'the port to listen on (default: 7420, or any that is free)', parseBoardPort)
    .option('--no-open', 'only print the address')
    .action(createLazyAction(async () => (await import('../commands/board.js')).openBoard));
}
