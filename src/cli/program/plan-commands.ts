import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { PLAN_PHASES, type PlanPhase } from '../plan/phases.js';
import { createLazyAction } from './lazy-action.js';
import { parseDollars } from './options.js';

function parsePhases(text: string, previous: PlanPhase[] = []): PlanPhase[] {
  const parsed = text.split(',').map((name) => PLAN_PHASES.find((phase) => phase === name.trim()));
  if (parsed.every((phase) => phase !== undefined)) return [...previous, ...parsed];
  throw new InvalidArgumentError(`The phases are ${PLAN_PHASES.join(', ')}.`);
}

const loadAuthoringCommands = () => import('../plan/authoring-commands.js');
const loadFileCommands = () => import('../plan/file-commands.js');
const loadRunCommands = () => import('../plan/run-commands.js');

export function registerPlanCommands(program: Command): void {
  const plan = program.commandsGroup('Work:').command('plan').description('work that is bigger than a ticket');
  plan
    .command('new [idea...]')
    .description('turn an idea into a PRD, milestones and tickets, after an interview')
    .option('--slug <slug>', "the plan's name, or the plan to continue")
    .option('-y, --yes', 'ask no questions')
    .addOption(new Option('--from <phase>', 'do it again from this phase').choices(PLAN_PHASES))
    .option('--skip <phases>', 'leave these phases out, such as interview,review', parsePhases)
    .action(createLazyAction(async () => (await loadAuthoringCommands()).runNewPlanCommand));
  plan
    .command('import <path>')
    .description(
      'import a Markdown plan, or the tasks of spec-kit, Kiro, OpenSpec, task-master, Backlog.md or plan-bender',
    )
    .option('--slug <slug>', "the plan's name (default: the file's or directory's)")
    .option('--tag <tag>', 'import only this tag of a task-master file')
    .action(createLazyAction(async () => (await import('../plan/import-command.js')).runImportCommand));
  plan
    .command('validate [slug]')
    .description('name every cycle, dangling reference and oversized ticket')
    .action(createLazyAction(async () => (await loadFileCommands()).runValidateCommand));
  plan
    .command('review [slug]')
    .description('have an agent check the plan against the code, and fix what it can')
    .action(createLazyAction(async () => (await loadAuthoringCommands()).runReviewCommand));
  plan
    .command('show [slug]')
    .alias('status')
    .description('draw the graph, the critical path and progress')
    .action(createLazyAction(async () => (await loadFileCommands()).showPlan));
  plan
    .command('run [slug]')
    .description('take every milestone to review, or follow a running plan')
    .option('-y, --yes', 'start without asking')
    .option('--budget <usd>', "set the plan's total budget, higher or lower", parseDollars)
    .option('--detach', 'return at once and leave it running')
    .action(createLazyAction(async () => (await loadRunCommands()).runPlanCommand));
  plan
    .command('sync')
    .description('mirror the plan to the tracker, or take in changes from there')
    .addArgument(new Argument('<direction>').choices(['push', 'pull']))
    .argument('[slug]')
    .option('--project <name>', 'file new tickets in this Linear project, not in one named after the plan')
    .action(createLazyAction(async () => (await loadRunCommands()).runSyncCommand));
  plan
    .command('cancel [slug]')
    .description('end a plan and its runs; branches are kept')
    .action(createLazyAction(async () => (await loadRunCommands()).runCancelCommand));
  plan
    .command('archive [slug]')
    .description('archive a finished plan')
    .option('--force', 'even if it was never run')
    .action(createLazyAction(async () => (await loadFileCommands()).runArchiveCommand));
}
