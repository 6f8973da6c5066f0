import * as z from 'zod';
import type { ClientContext } from '../client/context.js';
import { composeFeedback } from '../client/review/feedback.js';
import { callOperation } from '../client/rpc/client.js';
import { createRequestId } from '../client/rpc/request-id.js';
import type { RunAttachment } from '../client/runs/attach.js';
import { getReceipt, sendAnswer } from '../client/runs/send-answer.js';
import { skipTask } from '../client/runs/skip-task.js';
import { followDispatcher } from '../client/watch/follow-dispatcher.js';
import { followFiling } from '../client/watch/follow-filing.js';
import { followRun } from '../client/watch/follow-run.js';
import type { Receipt } from '../domain/decision/receipt.js';
import { toFilingJson } from '../domain/filing/state.js';
import { lineCommentSchema } from '../domain/review/comment-schema.js';
import type { RunCommand } from '../domain/run/commands.js';
import { isClosed, isClosing, isSettled, type RunView } from '../domain/run/view.js';
import { waitForPlan } from './plan-tools.js';
import { type RegisterTool, ticketIdSchema, waitSecondsSchema } from './tool.js';

/** Allows time for agents to stop and for their work to be saved. */
const getStopDeadline = (): number => Date.now() + 20_000;

async function waitForRun(
  context: ClientContext,
  run: RunAttachment,
  deadline: number,
  isFinal: (state: RunView) => boolean = isSettled,
): Promise<RunView & { receipt?: Receipt }> {
  const view = await followRun(
    context,
    run,
    () => {},
    (state) => (isFinal(state) && !isClosing(state)) || Date.now() >= deadline,
  );
  return { ...view, receipt: run.cursor?.receipt };
}

async function sendRunCommand(
  context: ClientContext,
  ticket: string,
  command: RunCommand,
  deadline: number,
): Promise<RunView> {
  const run = await callOperation(context, 'sendRunCommand', { ticket, command, requestId: createRequestId() });
  return waitForRun(context, run, deadline, command.kind === 'cancel' ? isClosed : isSettled);
}

const pickingInput = {
  plan_only: z.boolean().optional().describe('Stop at a decision of kind `plan`, which the user approves or revises'),
  any: z.boolean().optional().describe('Consider tickets without the provenance label too'),
  stack: z.boolean().optional().describe('Start from the branches of blockers that await review'),
};

export function registerRunControlTools(registerTool: RegisterTool): void {
  registerTool('pull', {
    deduplication: 'undelivered',
    description:
      'Starts agents on the next ready ticket, or on the one named, to take it to a pull request. This spends money.',
    input: { ticket: ticketIdSchema.optional(), ...pickingInput, wait_seconds: waitSecondsSchema },
    async run({ wait_seconds: deadline, plan_only: planOnly, ...input }, context) {
      const { run, ...rest } = await callOperation(context, 'pullTicket', {
        ...input,
        planOnly,
        interrupted: null,
        requestId: createRequestId(),
      });
      return run ? waitForRun(context, run, deadline) : { ticket: null, ...rest };
    },
  });
  registerTool('pick', {
    description:
      'Works the backlog in the background: "all" until nothing is ready, "watch" until told to "stop". This spends money.',
    input: { mode: z.enum(['all', 'watch', 'stop']), ...pickingInput },
    async run({ mode, plan_only: planOnly, ...rest }, context) {
      const result = await callOperation(context, 'setPicking', {
        ...rest,
        planOnly,
        mode: mode === 'all' ? 'drain' : 'watch',
        on: mode !== 'stop',
        requestId: createRequestId(),
      });
      await followDispatcher(context, { cursor: result.cursor, shared: result.shared }, null);
      return { picking: mode, tracker: result.tracker, problems: result.problems };
    },
  });
  registerTool('answer', {
    deduplication: 'undelivered',
    description:
      "Answers a decision from the inbox with either `option` or `text`. `receipt` says what was taken. For a `plan`, show the user all of it: the option `approve` builds, and text revises. The decision is the user's: pass on what they chose.",
    input: {
      decision: z.string().min(1),
      option: z.string().min(1).optional().describe("The id of one of the decision's `choices`"),
      text: z.string().min(1).optional().describe("The user's own words, passed on verbatim"),
      wait_seconds: waitSecondsSchema,
    },
    async run({ decision, wait_seconds: deadline, ...input }, context) {
      const recipient = await sendAnswer(context, decision, input);
      if ('run' in recipient) return waitForRun(context, recipient.run, deadline);
      const state =
        'plan' in recipient
          ? await waitForPlan(context, recipient.plan, recipient.cursor, deadline)
          : toFilingJson(await followFiling(context, recipient.filing, recipient.cursor));
      return { ...state, receipt: getReceipt(recipient) };
    },
  });
  registerTool('resume', {
    deduplication: 'undelivered',
    description:
      'Resumes a halted or paused run, skipping what is done. An open question gets the note, or else its recommended answer, as `receipt` says. It approves no plan. For a run in review, starts a postponed recheck.',
    input: {
      ticket: ticketIdSchema,
      note: z.string().optional().describe('Reaches the agents'),
      failed_only: z.boolean().optional(),
      budget_usd: z.number().positive().optional().describe("The ticket's new total budget"),
      wait_seconds: waitSecondsSchema,
    },
    run: ({ ticket, note, failed_only, budget_usd, wait_seconds: deadline }, context) =>
      sendRunCommand(
        context,
        ticket,
        { kind: 'resume', note, failedOnly: failed_only, ...(budget_usd && { budgetUsd: budget_usd }) },
        deadline,
      ),
  });
  registerTool('feedback', {
    deduplication: 'recent',
    description:
      "Steers a ticket's agents while they plan or build, and otherwise asks for changes in a fix round. `ticket` can be a sub-task's id, such as T-1.02. `receipt` says who gets it. The same text is sent only once in 10 minutes.",
    input: {
      ticket: ticketIdSchema,
      text: z.string().default('').describe('Optional if there are comments'),
      comments: z.array(lineCommentSchema).default([]).describe('Comments on lines of the diff that `review` returns'),
      wait_seconds: waitSecondsSchema,
    },
    async run({ ticket, text: note, comments, wait_seconds: deadline }, context) {
      const text = await composeFeedback(context, ticket, note, comments);
      return sendRunCommand(context, ticket, { kind: 'feedback', text }, deadline);
    },
  });
  registerTool('skip', {
    description:
      "Drops one unfinished sub-task and stops its agent. The run goes on without it, and its verdict is at best needs_attention. This is the user's decision.",
    input: { subtask: z.string().min(1).describe('Such as T-1.02') },
    run: ({ subtask }, context) => skipTask(context, subtask),
  });
  for (const [kind, description] of [
    ['pause', "Stops a run's agents and keeps their work."],
    ['cancel', 'Ends a run. Its branch is kept.'],
  ] as const) {
    registerTool(kind, {
      description,
      input: { ticket: ticketIdSchema },
      run: ({ ticket }, context) => sendRunCommand(context, ticket, { kind }, getStopDeadline()),
    });
  }
  registerTool('done', {
    description: 'Closes a local ticket and ends its run, once the user has accepted the work. It merges nothing.',
    input: { ticket: ticketIdSchema },
    async run(input, context) {
      const { ticket, run } = await callOperation(context, 'markTicketDone', {
        ...input,
        requestId: createRequestId(),
      });
      return run ? waitForRun(context, run, getStopDeadline()) : { ticket, status: 'done' };
    },
  });
}
