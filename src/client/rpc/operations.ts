import { answerProposal, proposeFollowUps, submitFiling } from '../filings/operations.js';
import { answerPlan, cancelPlan, runPlan, syncPlan } from '../plans/operations.js';
import { refreshRunFiles } from '../runs/attach.js';
import { listNextTickets } from '../runs/backlog.js';
import { collectGarbage } from '../runs/collect-garbage.js';
import { moveRun } from '../runs/move-run.js';
import { setPicking } from '../runs/picking.js';
import { pullTicket } from '../runs/pull-ticket.js';
import { markTicketDone, sendRunCommand } from '../runs/send-command.js';
import type { ClientSession } from '../session.js';

async function startEngine(session: ClientSession, _: object): Promise<void> {
  await session.connect();
}

/** The operations that need the settings, the tracker or Temporal. Each is idempotent, with JSON input and output. */
export const OPERATIONS = {
  runPlan,
  answerPlan,
  cancelPlan,
  syncPlan,
  pullTicket,
  sendRunCommand,
  markTicketDone,
  listNextTickets,
  setPicking,
  refreshRunFiles,
  collectGarbage,
  startEngine,
  submitFiling,
  proposeFollowUps,
  answerProposal,
  moveRun,
};

export type Operations = typeof OPERATIONS;
export type OperationInput<Name extends keyof Operations> = Parameters<Operations[Name]>[1];
export type OperationOutput<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]>>;

export function executeOperation<Name extends keyof Operations>(
  session: ClientSession,
  name: Name,
  input: OperationInput<Name>,
): Promise<OperationOutput<Name>> {
  return (OPERATIONS[name] as (session: ClientSession, input: unknown) => Promise<OperationOutput<Name>>)(
    session,
    input,
  );
}
