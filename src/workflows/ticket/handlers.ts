import {
  CancellationScope,
  currentUpdateInfo,
  defineSignal,
  patched,
  type SignalDefinition,
  setDefaultSignalHandler,
  setHandler,
} from '@temporalio/workflow';
import { selectBlockingDecisions } from '../../domain/decision/decision.js';
import type { Receipt } from '../../domain/decision/receipt.js';
import { rejectInput } from '../../domain/decision/validate-answer.js';
import { type RunCommand, validateCommand } from '../../domain/run/commands.js';
import { createRunReceipt } from '../../domain/run/receipt.js';
import { isRequestHandled } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { markIfLegacy, parseAnswerInput } from '../answers.js';
import {
  answerSignal,
  approveSignal,
  attemptFailedSignal,
  externalEventsSignal,
  feedbackSignal,
  milestoneUpdateSignal,
  pauseSignal,
  resumeSignal,
  runCommandUpdate,
  runQuery,
} from '../messages.js';
import { parsePayload, parseText, throwIfRejected } from '../validation.js';
import type { WorkflowContext } from './context.js';

/** Builds a well-typed command from any payload. Returns null if `kind` names no command. */
function parseCommand(run: Run, kind: unknown, rawPayload: unknown): RunCommand | null {
  const payload = parsePayload(rawPayload);
  switch (kind) {
    case 'resume':
      return {
        kind,
        note: parseText(payload.note ?? payload.text),
        failedOnly: payload.failedOnly === true,
        ifHalted: payload.ifHalted === true,
        planOnly: payload.planOnly === true,
        budgetUsd: Number(payload.budgetUsd) > 0 ? Number(payload.budgetUsd) : undefined,
      };
    case 'answer': {
      const decision = parseText(payload.decision) || (selectBlockingDecisions(run.decisions)[0]?.id ?? '');
      return { kind, decision, ...parseAnswerInput(rawPayload) };
    }
    case 'feedback':
      return { kind, text: parseText(payload.text), task: parseText(payload.task) || undefined };
    case 'skip':
      return { kind, task: parseText(payload.task) };
    case 'takeover':
      return { kind, task: parseText(payload.task) || undefined, path: parseText(payload.path) };
    case 'pause':
      return { kind, isByPlan: payload.isByPlan === true };
    case 'approve':
      return { kind, endsRun: payload.endsRun === true };
    case 'cancel':
      return { kind };
    default:
      return null;
  }
}

/** Marks a message that is replayed from before feedback reached running sessions. A validator must not call it. */
function markIfQueued<T extends object>(message: T): T {
  return patched('live-feedback') ? message : { ...message, isQueued: true };
}

function dispatchCommand(
  context: WorkflowContext,
  kind: unknown,
  payload?: unknown,
  requestId?: string,
): Receipt | undefined {
  const previous = context.run;
  const parsed = parseCommand(previous, kind, payload);
  if (!parsed) return undefined;
  const canAnswer = (kind === 'answer' || kind === 'resume') && previous.decisions.length > 0;
  const command = canAnswer ? markIfLegacy(parsed) : kind === 'feedback' ? markIfQueued(parsed) : parsed;
  context.dispatch({ kind: 'command', command, requestId });
  return createRunReceipt(previous, command, context.run);
}

function registerCommandUpdate(context: WorkflowContext): void {
  setHandler(
    runCommandUpdate,
    (payload) => {
      const receipt = dispatchCommand(context, payload.kind, payload, currentUpdateInfo()?.id);
      return { key: context.run.key, revision: context.run.revision, receipt };
    },
    {
      description: 'Apply a command, or reject it with the reason: {"kind": "resume"}.',
      validator(payload) {
        if (isRequestHandled(context.run, currentUpdateInfo()?.id)) return;
        const command = parseCommand(context.run, payload?.kind, payload);
        throwIfRejected(
          command
            ? validateCommand(context.run, command)
            : rejectInput('"kind" must be resume, answer, feedback, skip, pause, approve or cancel.'),
        );
      },
    },
  );
}

interface SignalHandler {
  name: string;
  description: string;
  handle(payload: unknown): void;
}

function createSignalHandler<Args extends unknown[]>(
  { name }: SignalDefinition<Args>,
  description: string,
  handle: (payload: Args[0]) => void,
): SignalHandler {
  return { name, description, handle };
}

function createSignalHandlers(context: WorkflowContext): SignalHandler[] {
  const createCommandHandler = ({ name }: { name: string }, description: string): SignalHandler => ({
    name,
    description,
    handle: (payload) => void dispatchCommand(context, name, payload),
  });
  return [
    createCommandHandler(resumeSignal, 'Continue after a halt or a pause. Needs no data; may take {"note": "…"}.'),
    createCommandHandler(
      answerSignal,
      'Answer a decision: {"decision": "ABC-1:1", "text": "…"}, or "option" instead of "text".',
    ),
    createCommandHandler(feedbackSignal, 'Ask for changes: {"text": "…"}. May take "task", a sub-task’s id.'),
    createCommandHandler(pauseSignal, 'Stop the agents and keep their work. Needs no data.'),
    createCommandHandler(
      approveSignal,
      'Approve the plan that awaits approval, or else end the run as done. Merges nothing.',
    ),
    createSignalHandler(externalEventsSignal, 'Internal: changes that the dispatcher has detected.', (message) => {
      if (message?.key !== context.run.key) return;
      for (const event of message.events) {
        const isComment = event.kind === 'command' || event.kind === 'feedback';
        context.dispatch({ kind: 'external', event: isComment ? markIfQueued(markIfLegacy(event)) : event });
      }
    }),
    createSignalHandler(
      attemptFailedSignal,
      'Internal: the first attempt of an agent session has failed.',
      (message) => {
        if (message?.key !== context.run.key) return;
        context.dispatch({ kind: 'sessionAttemptFailed', sessionName: message.sessionName, attempt: message.attempt });
      },
    ),
    createSignalHandler(milestoneUpdateSignal, "Internal: the progress of a milestone's tickets.", (update) => {
      if (typeof update?.awaiting === 'boolean') context.dispatch({ kind: 'milestoneUpdated', update });
    }),
  ];
}

export function registerHandlers(context: WorkflowContext): void {
  const signalHandlers = createSignalHandlers(context);
  // Signals that arrived before the first workflow task are buffered. A default handler receives them in order of
  // arrival, whereas named handlers would receive them in order of registration, and apply a pause after its resume.
  setDefaultSignalHandler((name, payload) => signalHandlers.find((handler) => handler.name === name)?.handle(payload));
  for (const { name, description, handle } of signalHandlers)
    setHandler(defineSignal<[unknown]>(name), handle, { description });
  registerCommandUpdate(context);
  setHandler(runQuery, () => context.run, { description: "The run's whole state." });
  CancellationScope.current().cancelRequested.catch(() => dispatchCommand(context, 'cancel'));
}
