import { ApplicationFailure, CancelledFailure, Context, type Info } from '@temporalio/activity';
import { parseWorkflowTicketId } from '../../domain/run/identifiers.js';
import { shouldCancelStep } from '../../domain/run/selectors.js';
import { type ActivityBody, createActivityContext } from './activity-context.js';
import { createShutdownFailure, createTimeoutFailure, removeStackTrace, toApplicationFailure } from './failures.js';
import { type RedactionPolicy, redactResult } from './result-redaction.js';
import { assertResultSize } from './result-size.js';
import { withStorageGuard } from './storage-guard.js';
import type { WorkerContext } from './worker-context.js';

const HEARTBEAT_MS = 500;
/** How long an execution continues after its attempt has ended, so that the next attempt can adopt it. */
const ADOPTION_TIMEOUT_MS = 10_000;
/** An execution times out this much before its attempt, so that the server accepts the non-retryable failure. */
const TIMEOUT_MARGIN_MS = 5000;

/** One call of an activity's body. It can outlive the Temporal attempt that started it. */
interface Execution {
  result: Promise<unknown>;
  abortController: AbortController;
  adoptionTimer?: NodeJS.Timeout;
  /** The number of Temporal attempts that are waiting for `result`. */
  attemptCount: number;
}

export interface ActivityWrapper {
  <I, O>(body: ActivityBody<I, O>, policy: NoInfer<RedactionPolicy<O>>): (input: I) => Promise<O>;
  /** Aborts all executions, including those with no current attempt, and resolves once they have saved their work. */
  stopAll(): Promise<void>;
}

/** Calls `onTick` at each heartbeat interval. `elapsedMs` counts ticks, so it excludes a system suspend. */
function startTicker(onTick: (elapsedMs: number) => void): NodeJS.Timeout {
  let elapsedMs = 0;
  return setInterval(() => {
    elapsedMs += HEARTBEAT_MS;
    onTick(elapsedMs);
  }, HEARTBEAT_MS).unref();
}

/**
 * Starts `run`, and fails it at the activity's `startToCloseTimeout` even if it ignores `signal`. The server's own
 * timeout is not enough, because the next attempt would adopt the hung execution.
 */
function startExecution(
  { activityType, startToCloseTimeoutMs }: Info,
  run: (signal: AbortSignal) => Promise<unknown>,
): Execution {
  const abortController = new AbortController();
  const result = new Promise((resolve, reject) => {
    const timer = startTicker((elapsedMs) => {
      if (elapsedMs < startToCloseTimeoutMs - TIMEOUT_MARGIN_MS) return;
      clearInterval(timer);
      reject(createTimeoutFailure(activityType, startToCloseTimeoutMs));
      abortController.abort();
    });
    void run(abortController.signal)
      .then(resolve, reject)
      .finally(() => clearInterval(timer));
  });
  return { result, abortController, attemptCount: 0 };
}

/**
 * Creates the wrapper that adds heartbeats, cancellation, a timeout, redaction and error conversion to an activity. A
 * heartbeat also times out when the machine is suspended or overloaded, so the execution continues and the next attempt
 * adopts it.
 */
export function createActivityWrapper(worker: WorkerContext): ActivityWrapper {
  const executions = new Map<string, Execution>();

  /** Aborts `execution` if no attempt adopts it in time. It receives no cancellation, so it polls its run's state. */
  function awaitAdoption(execution: Execution, workflowId: string, removeExecution: () => void): void {
    const ticket = parseWorkflowTicketId(workflowId);
    const wasOpen = worker.openRuns.has(ticket);
    execution.adoptionTimer = startTicker((elapsedMs) => {
      const run = worker.openRuns.get(ticket);
      const isRunStopped = run ? shouldCancelStep(run) : wasOpen;
      if (elapsedMs < ADOPTION_TIMEOUT_MS && !isRunStopped) return;
      clearInterval(execution.adoptionTimer);
      execution.abortController.abort();
      execution.result.then(removeExecution, removeExecution);
    });
  }

  /** Runs the current Temporal attempt. It calls `run` unless an earlier attempt left an execution to adopt. */
  async function runAttempt(run: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> {
    const temporalContext = Context.current();
    const { info } = temporalContext;
    const key = `${info.workflowExecution?.runId}.${info.activityId}`;
    const previous = executions.get(key);
    // An aborted execution finishes saving before a new one starts.
    if (previous?.abortController.signal.aborted) await previous.result.catch(() => {});
    const execution = previous && !previous.abortController.signal.aborted ? previous : startExecution(info, run);
    executions.set(key, execution);
    clearInterval(execution.adoptionTimer);
    execution.attemptCount++;

    const heartbeat = setInterval(() => temporalContext.heartbeat(), HEARTBEAT_MS);
    const cancellation = temporalContext.cancelled.catch((error: unknown) => {
      const details = temporalContext.cancellationDetails;
      if (!details?.cancelRequested && !details?.workerShutdown) throw error;
      execution.abortController.abort();
      return execution.result;
    });
    const removeExecution = (): void => void (executions.get(key) === execution && executions.delete(key));
    try {
      const result = await Promise.race([execution.result, cancellation]);
      // An aborted result is returned only if the workflow requested the cancellation. Otherwise it must be retried.
      if (execution.abortController.signal.aborted && !temporalContext.cancellationDetails?.cancelRequested)
        throw createShutdownFailure();
      return result;
    } catch (error) {
      // The next attempt must start a new execution instead of adopting the failed one.
      if (error instanceof ApplicationFailure) removeExecution();
      throw removeStackTrace(error);
    } finally {
      clearInterval(heartbeat);
      if (--execution.attemptCount === 0)
        awaitAdoption(execution, info.workflowExecution?.workflowId ?? '', removeExecution);
    }
  }

  function wrapActivity<I, O>(body: ActivityBody<I, O>, policy: NoInfer<RedactionPolicy<O>>): (input: I) => Promise<O> {
    return (input) =>
      runAttempt(async (signal) => {
        const context = createActivityContext(worker, signal);
        try {
          const result = await withStorageGuard(worker, signal, () => body(context, input));
          return assertResultSize(redactResult<O>(result, policy, context.redact));
        } catch (error) {
          throw signal.aborted ? new CancelledFailure('Stopped.') : toApplicationFailure(error, context);
        }
      }) as Promise<O>;
  }

  const stopAll = async (): Promise<void> => {
    for (const { abortController } of executions.values()) abortController.abort();
    await Promise.allSettled([...executions.values()].map(({ result }) => result));
  };
  return Object.assign(wrapActivity, { stopAll });
}
