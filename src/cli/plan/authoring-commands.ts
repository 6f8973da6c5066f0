import { text as readStreamText } from 'node:stream/consumers';
import type { ClientContext } from '../../client/context.js';
import { getNewPlanDirectory, validatePlanFiles, validateSlug } from '../../client/plans/plan-files.js';
import { getPlanLocation, readPlanView, resolvePlanSlug } from '../../client/plans/plan-view.js';
import { openPlanner, type Planner } from '../../client/plans/planner.js';
import { UserError } from '../../domain/errors.js';
import { toSlug } from '../../domain/plan/plan.js';
import type { Role } from '../../domain/task/role.js';
import { formatList, formatSection, formatUsd, joinParagraphs, toSingleLine } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { color, exitInterrupted, printProgress } from '../output.js';
import { readMessage } from '../push/terminal.js';
import { formatPlan } from '../views/plan.js';
import { withSpinner } from '../views/spinner.js';
import { PLAN_PHASES, type PlanPhase } from './phases.js';

export interface NewPlanFlags extends GlobalFlags {
  slug?: string;
  yes?: boolean;
  from?: PlanPhase;
  skip?: PlanPhase[];
}

type Findings = Awaited<ReturnType<Planner['reviewPlan']>>;

const ROLE_BY_PHASE: Record<PlanPhase, Role> = {
  interview: 'interview',
  prd: 'interview',
  tickets: 'architect',
  review: 'critic',
};
const MAX_ROUNDS = 8;

async function withPlanner<T>(context: ClientContext, use: (planner: Planner) => Promise<T>): Promise<T> {
  const planner = openPlanner(context);
  process.once('SIGINT', () => {
    const message = 'Stopped. What is written is kept, and `forman plan new --slug SLUG` continues from it.';
    void planner.close().finally(() => exitInterrupted(message));
  });
  try {
    return await use(planner);
  } finally {
    await planner.close();
    if (planner.getCostUsd() > 0)
      printProgress(`The agent cost ${formatUsd(planner.getCostUsd(), planner.isCostEstimated())}.`);
  }
}

/** Relays the agent's questions until it writes the PRD. An empty reply or `MAX_ROUNDS` ends the questions. */
async function runInterview(planner: Planner, slug: string, isInteractive: boolean): Promise<void> {
  for (let round = 1, mayAsk = isInteractive; ; round++) {
    const label = mayAsk ? 'Thinking it through' : 'Writing the PRD';
    const { questions, prd } = await withSpinner(label, (onActivity) =>
      planner.runInterviewTurn(slug, mayAsk, onActivity),
    );
    if (prd) return;
    printProgress(`\n${formatList(questions)}\n\nAnswer, or press Enter to take the recommendations and go on.`);
    const reply = await readMessage();
    const turn = [
      formatSection('Questions', formatList(questions)),
      formatSection('Answer', reply || 'Go with your recommendations.'),
    ];
    planner.saveTranscript(slug, joinParagraphs(planner.readNotes(slug).transcript, ...turn));
    mayAsk = Boolean(reply) && round < MAX_ROUNDS;
  }
}

async function askIdea(): Promise<string> {
  if (!process.stdin.isTTY) return (await readStreamText(process.stdin)).trim();
  printProgress('What do you want to build?');
  return (await readMessage()) ?? '';
}

function printPlanSummary(flags: GlobalFlags, context: ClientContext, slug: string, findings: Findings): void {
  const view = readPlanView(getPlanLocation(context), slug);
  const nextStepHint =
    view.faults.length > 0
      ? ''
      : ` \`forman plan run ${slug}\` ${['draft', 'cancelled'].includes(view.status) ? 'starts' : 'follows'} it.`;
  printResult(flags, { ...view, findings }, () => [
    ...formatPlan(view),
    ...findings.map(
      ({ summary, fixed }) =>
        `${fixed ? color.green('Fixed:') : color.yellow('For you:')} ${toSingleLine(summary, 1000)}`,
    ),
    `The plan is in ${validatePlanFiles(context, slug).dir}/, to edit and commit.${nextStepHint}`,
  ]);
}

export async function runNewPlanCommand(flags: NewPlanFlags, words: string[]): Promise<void> {
  const context = await createCommandContext(flags);
  const location = getPlanLocation(context);
  await withPlanner(context, async (planner) => {
    const requestedSlug =
      flags.slug === undefined
        ? flags.from && words.length === 0
          ? resolvePlanSlug(location, undefined)
          : null
        : validateSlug(flags.slug);
    const savedNotes = requestedSlug ? planner.readNotes(requestedSlug) : { transcript: '', prd: '' };
    const hasSavedNotes = Boolean(savedNotes.transcript || savedNotes.prd);
    if (requestedSlug && hasSavedNotes && !flags.from && readPlanView(location, requestedSlug).tickets.length > 0)
      throw new UserError(
        'plan_exists',
        `${requestedSlug} has tickets. --from ${PLAN_PHASES.join('|')} regenerates it from that phase.`,
      );
    const firstPhase = flags.from ?? (savedNotes.prd && words.length === 0 ? 'tickets' : 'interview');
    const phases = PLAN_PHASES.slice(PLAN_PHASES.indexOf(firstPhase)).filter((phase) => !flags.skip?.includes(phase));
    if (requestedSlug && phases.includes('tickets')) planner.assertCanSplit(requestedSlug);
    await planner.prepare(phases.map((phase) => ROLE_BY_PHASE[phase]));

    const idea = words.join(' ').trim() || (hasSavedNotes ? '' : await askIdea());
    if (!idea && !hasSavedNotes)
      throw new UserError(
        'bad_input',
        'There is no idea to plan. Try `forman plan new "Let users export their data"`.',
      );
    const slug = requestedSlug ?? toSlug(idea.split(/\s+/).slice(0, 5).join(' '));
    if (!hasSavedNotes) getNewPlanDirectory(location, slug);
    if (idea) planner.saveTranscript(slug, joinParagraphs(savedNotes.transcript, formatSection('Idea', idea)));

    const isInteractive = phases.includes('interview') && !flags.yes && Boolean(process.stdin.isTTY);
    let nextPhaseFlag = '';
    try {
      if (isInteractive || phases.includes('prd')) await runInterview(planner, slug, isInteractive);
      if (phases.includes('tickets'))
        await withSpinner('Splitting it into tickets', (onActivity) => planner.splitIntoTickets(slug, onActivity));
      const shouldReview = phases.includes('review') && readPlanView(location, slug).tickets.length > 0;
      nextPhaseFlag = ' --from review';
      const findings = shouldReview
        ? await withSpinner('Reviewing the plan', (onActivity) => planner.reviewPlan(slug, onActivity))
        : [];
      printPlanSummary(flags, context, slug, findings);
    } catch (error) {
      if (!(error instanceof UserError) || error.code !== 'day_cap') throw error;
      const command = `forman plan new --slug ${slug}${nextPhaseFlag || (flags.from ? ` --from ${flags.from}` : '')}`;
      throw new UserError(
        error.code,
        `${error.message}\nWhat is written is kept, and \`${command}\` continues from it.`,
      );
    }
  });
}

export async function runReviewCommand(flags: GlobalFlags, requestedSlug: string | undefined): Promise<void> {
  const context = await createCommandContext(flags);
  const slug = resolvePlanSlug(getPlanLocation(context), requestedSlug);
  await withPlanner(context, async (planner) => {
    await planner.prepare(['critic']);
    const findings = await withSpinner('Reviewing the plan', (onActivity) => planner.reviewPlan(slug, onActivity));
    if (findings.length === 0) printProgress('The review found nothing to change.');
    printPlanSummary(flags, context, slug, findings);
  });
}
