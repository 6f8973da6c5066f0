import { join } from 'node:path';
import { writeText } from '../../adapters/storage/files.js';
import { parsePlanHeader, renderPlanFiles } from '../../adapters/storage/plan-files/format.js';
import { readPlanFiles, writePlanFiles } from '../../adapters/storage/plan-files/plan-directory.js';
import { getPlanDirectory } from '../../adapters/storage/plan-files/plan-location.js';
import { deletePlanRecords, readPlanState } from '../../adapters/storage/plans.js';
import { readUserFile } from '../../config/user-file.js';
import { UserError } from '../../domain/errors.js';
import { describeValidationError, INTERVIEW_FILE, PLAN_FILE, type Plan, PRD_FILE } from '../../domain/plan/plan.js';
import { getPlanOutcome, getShippedMembers } from '../../domain/plan/selectors.js';
import { validatePlan } from '../../domain/plan/validate.js';
import type { Role } from '../../domain/task/role.js';
import { formatList } from '../../domain/text.js';
import { breakdownAnswerFormat, buildBreakdownPrompt } from '../../prompts/architect.js';
import { buildCriticPrompt, type Critique, createCritiqueAnswerFormat } from '../../prompts/critic.js';
import { buildInterviewPrompt, type InterviewTurn, interviewAnswerFormat } from '../../prompts/interview.js';
import { assertNotAgent, type ClientContext } from '../context.js';
import { openReadOnlyAgent } from '../read-only-agent.js';
import { openSession, requireAgents } from '../session.js';

type OnActivity = (text: string) => void;

/** The phases of creating a plan. Each reads and writes the plan files, so any phase can be skipped or repeated. */
export interface Planner {
  /** Checks that the agents for `roles` are available, before any input or cost. */
  prepare(roles: Role[]): Promise<void>;
  /** Reads the interview transcript and PRD that earlier phases wrote. */
  readNotes(slug: string): { transcript: string; prd: string };
  saveTranscript(slug: string, transcript: string): void;
  /** Runs one interview turn, which returns questions or writes the PRD. */
  runInterviewTurn(slug: string, mayAsk: boolean, onActivity: OnActivity): Promise<InterviewTurn>;
  /** Throws if the plan has started tickets, which must not be replaced. */
  assertCanSplit(slug: string): void;
  splitIntoTickets(slug: string, onActivity: OnActivity): Promise<void>;
  reviewPlan(slug: string, onActivity: OnActivity): Promise<Critique['findings']>;
  getCostUsd(): number;
  isCostEstimated(): boolean;
  close(): Promise<void>;
}

export function openPlanner(context: ClientContext): Planner {
  assertNotAgent(context.env);
  const session = openSession(context);
  const { workspace } = session;
  const location = { workspace, settings: session.config.settings };
  const { maxPoints } = location.settings;
  const agent = openReadOnlyAgent(session, 'plan');
  const getPlanFilePath = (slug: string, name: string): string => join(getPlanDirectory(location, slug), name);
  const readNotes: Planner['readNotes'] = (slug) => ({
    transcript: readUserFile(getPlanFilePath(slug, INTERVIEW_FILE))?.trim() ?? '',
    prd: readUserFile(getPlanFilePath(slug, PRD_FILE))?.trim() ?? '',
  });
  const hasEnded = (slug: string): boolean => readPlanState(workspace, slug)?.lifecycle.kind === 'ended';
  /** A cancelled plan restarts from scratch, so only its merged tickets count as started. */
  const getStartedTicketIds = (slug: string): string[] => {
    const state = readPlanState(workspace, slug);
    return (
      (state && getPlanOutcome(state) === 'cancelled' ? getShippedMembers(state) : state)?.tickets.flatMap(
        ({ id, key }) => (key ? id : []),
      ) ?? []
    );
  };
  const assertCanSplit = (slug: string): void => {
    if (hasEnded(slug) || getStartedTicketIds(slug).length === 0) return;
    const remedy = `Edit its files, or end it first with \`forman plan cancel ${slug}\`.`;
    throw new UserError('plan_open', `Tickets of ${slug} have started, so the plan cannot be split again. ${remedy}`);
  };
  const describePlanErrors = (plan: Plan): string | null => {
    const header = parsePlanHeader(renderPlanFiles(plan).get(PLAN_FILE) ?? '');
    const errors = [...('errors' in header ? header.errors : []), ...validatePlan(plan, maxPoints)];
    return errors.length > 0
      ? `The plan is not valid.\n${formatList(errors.slice(0, 20).map(describeValidationError))}`
      : null;
  };
  /**
   * Throws if the files no longer match `expectedDigest`, so that edits made while the agent ran are not overwritten.
   */
  const savePlan = (plan: Plan, expectedDigest: string): void => {
    if (readPlanFiles(location, plan.slug).filesDigest !== expectedDigest)
      throw new UserError(
        'plan_changed',
        `${plan.slug} was edited while the agent worked, so nothing was written. Try again.`,
      );
    writePlanFiles(getPlanDirectory(location, plan.slug), plan);
  };

  return {
    readNotes,
    assertCanSplit,
    getCostUsd: agent.getCostUsd,
    isCostEstimated: agent.isCostEstimated,
    prepare: (roles) => requireAgents(session, roles),
    saveTranscript: (slug, transcript) =>
      writeText(getPlanFilePath(slug, INTERVIEW_FILE), `${session.redact(transcript)}\n`),
    async runInterviewTurn(slug, mayAsk, onActivity) {
      const turn = await agent.ask({
        role: 'interview',
        format: interviewAnswerFormat,
        buildPrompt: (earlierAttempt) => buildInterviewPrompt({ ...readNotes(slug), mayAsk, earlierAttempt }),
        validate: ({ prd }) => (prd || mayAsk ? null : 'It asked questions, and nobody is there to answer them.'),
        onActivity,
      });
      if (turn.prd) writeText(getPlanFilePath(slug, PRD_FILE), `${turn.prd.text}\n`);
      return turn;
    },
    async splitIntoTickets(slug, onActivity) {
      assertCanSplit(slug);
      const { plan, filesDigest: expectedDigest } = readPlanFiles(location, slug);
      const prd = plan.prd || readNotes(slug).transcript;
      const title = /^# +(.+)/m.exec(prd)?.[1] ?? plan.title;
      const breakdown = await agent.ask({
        role: 'architect',
        format: breakdownAnswerFormat,
        buildPrompt: (earlierAttempt) => buildBreakdownPrompt(prd, maxPoints, earlierAttempt),
        validate: (parts) => describePlanErrors({ ...plan, ...parts }),
        onActivity,
      });
      savePlan({ ...plan, ...breakdown, title, prd }, expectedDigest);
      // The new tickets reuse ids, so delete the records of the old merged tickets.
      if (hasEnded(slug)) deletePlanRecords(workspace, slug);
    },
    async reviewPlan(slug, onActivity) {
      const { plan, filesDigest: expectedDigest, errors, isFullyParsed } = readPlanFiles(location, slug);
      // Writing the plan would discard any file that failed to parse.
      if (!isFullyParsed)
        throw new UserError(
          'bad_plan',
          `Fix these errors manually first:\n${formatList(errors.map(describeValidationError))}`,
        );
      const started = getStartedTicketIds(slug);
      const promptInput = {
        files: renderPlanFiles(plan),
        validationErrors: errors.map(describeValidationError),
        started,
        maxPoints,
      };
      const serializeStartedTickets = ({ tickets }: Plan): string =>
        JSON.stringify(tickets.filter(({ id }) => started.includes(id)));
      const critique = await agent.ask({
        role: 'critic',
        format: createCritiqueAnswerFormat(plan),
        buildPrompt: (earlierAttempt) => buildCriticPrompt({ ...promptInput, earlierAttempt }),
        validate: (result) =>
          serializeStartedTickets(result.plan) === serializeStartedTickets(plan)
            ? describePlanErrors(result.plan)
            : 'It changed a ticket that has started.',
        onActivity,
      });
      savePlan(critique.plan, expectedDigest);
      return critique.findings;
    },
    close: agent.close,
  };
}
