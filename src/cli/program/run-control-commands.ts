import type { Command } from 'commander';
import { collectLineComment } from './comment-option.js';
import { createLazyAction } from './lazy-action.js';
import { createDetachOption, parseDollars } from './options.js';

const loadHandlers = () => import('../commands/run-control.js');

export function registerRunControlCommands(program: Command): void {
  program.commandsGroup('Steer:');
  program
    .command('resume <id>')
    .description('resume a halted or paused run')
    .option('--note <text>', 'tell the agents something')
    .option('--failed-only', 'retry failed sub-tasks, and leave blocked ones')
    .option('--budget <usd>', "raise the ticket's total budget to this", parseDollars)
    .addOption(createDetachOption())
    .action(createLazyAction(async () => (await loadHandlers()).resumeRun));
  program
    .command('answer <decision> [text...]')
    .description('answer a decision with an option, or in your words')
    .option('--option <id>', 'select an option by the id that `forman inbox` shows')
    .option('--follow', 'follow the run afterwards')
    .action(createLazyAction(async () => (await import('../commands/answer.js')).answerDecision));
  program
    .command('approve <id>')
    .description('build a plan that awaits approval, or accept a run in review')
    .addOption(createDetachOption())
    .action(createLazyAction(async () => (await import('../commands/answer.js')).approveDecision));
  program
    .command('feedback <id> [text...]')
    .description('steer a run or one sub-task, or ask for changes')
    .option('--comment <comment>', 'PATH:LINE: TEXT; LINE is 12, 12-15 or old:12; repeatable', collectLineComment)
    .option('--commit <commit>', 'the commit whose diff the comments are on')
    .addOption(createDetachOption())
    .action(createLazyAction(async () => (await loadHandlers()).sendFeedback));
  program
    .command('skip <subtask>')
    .description('drop one sub-task; the verdict says so')
    .action(createLazyAction(async () => (await loadHandlers()).skipSubtask));
  program
    .command('takeover <id>')
    .description("open a task's worktree and conversation here")
    .option('--shell', 'open your own shell instead of the agent')
    .action(createLazyAction(async () => (await import('../commands/takeover.js')).takeOverRun));
  program
    .command('pause <id>')
    .description("stop a run's agents and keep their work")
    .action(createLazyAction(async () => (await loadHandlers()).pauseRun));
  program
    .command('cancel <id>')
    .description('end a run; its branch is kept')
    .action(createLazyAction(async () => (await loadHandlers()).cancelRun));
  program
    .command('done <id>')
    .description('close a local ticket and end its run; merges nothing')
    .action(createLazyAction(async () => (await loadHandlers()).markTicketDone));
  program
    .command('learn [id] [undone]')
    .usage('[id] | undo <id>')
    .description("propose a follow-up for a merged ticket's minor findings")
    .action(createLazyAction(async () => (await import('../commands/learn.js')).runLearnCommand));
}
