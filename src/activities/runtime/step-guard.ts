import { setTimeout as sleep } from 'node:timers/promises';
import { InterruptionError } from '../../adapters/process/supervisor.js';
import { hasMarker } from '../../adapters/storage/markers.js';
import { readMergedMemberRuns } from '../../adapters/storage/member-runs.js';
import { readDaySpending } from '../../adapters/storage/spending.js';
import { isScriptedDemo } from '../../config/demo-settings.js';
import { getErrorMessage } from '../../domain/errors.js';
import type { ExternalEvent } from '../../domain/run/external-events.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { Run } from '../../domain/run/state.js';
import { describeHardLimit } from '../../domain/spending/view.js';
import { type ActivityBody, type ActivityContext, createActivityContext } from './activity-context.js';
import { findOpenRun } from './open-run.js';
import { findWorkRefusal } from './work-permission.js';
import type { WorkflowGateway } from './workflow-gateway.js';

const POLL_INTERVAL_MS = 500;
const SUSPENSION_REASON =
  'This workspace was removed from the board, so agents wait until you start or resume work in it.';

type StepInput = { run: RunIdentity } | Run;

/** Decorators for the activities of a run. */
export interface StepGuard {
  /** Delays `body` until the settings are approved and the sandbox can run. The run shows the reason meanwhile. */
  whenAllowed<I extends StepInput, O>(body: ActivityBody<I, O>): ActivityBody<I, O>;
  /** Like `whenAllowed`, for a `body` that runs repository or agent code. Without a sandbox, it marks the run first. */
  whenAllowedToRunCode<I extends StepInput, O>(body: ActivityBody<I, O>): ActivityBody<I, O>;
  /** Like `whenAllowedToRunCode`, for an agent session, which also waits at the day's hard limit or in a removed workspace. */
  whenAllowedToSpend<I extends StepInput, O>(body: ActivityBody<I, O>): ActivityBody<I, O>;
}

const getIdentity = (input: StepInput): { ticket: string; key: string } =>
  'run' in input ? input.run : { ticket: input.ticket.id, key: input.key };

function isUnconfined({ worker, config }: ActivityContext, run: Run | undefined): boolean {
  if (!config.settings.sandbox.enabled) return !isScriptedDemo(config.settings, worker.workspace);
  // A milestone's branch contains the work of its tickets.
  return run !== undefined && readMergedMemberRuns(worker.workspace, run).some((member) => member.isUnconfined);
}

type RefusalFinder = (context: ActivityContext) => Promise<string | null>;

const findSettingsRefusal: RefusalFinder = ({ config }) => findWorkRefusal(config);

const findSpendingRefusal: RefusalFinder = async ({ worker, config }) =>
  (await findWorkRefusal(config)) ??
  (hasMarker(worker.workspace, 'suspended') ? SUSPENSION_REASON : null) ??
  describeHardLimit(readDaySpending(worker.workspace, config.settings.budget));

export function createStepGuard(workflows: WorkflowGateway): StepGuard {
  async function sendEvent(input: StepInput, event: ExternalEvent): Promise<void> {
    const { ticket, key } = getIdentity(input);
    await workflows.sendEvents({ key, ticket: { id: ticket } }, [event]).catch((error: unknown) => {
      throw new InterruptionError(getErrorMessage(error));
    });
  }

  function findRun({ worker }: ActivityContext, input: StepInput): Run | undefined {
    return findOpenRun(worker, getIdentity(input));
  }

  /** Returns a context whose `config` allows work. */
  async function waitUntilAllowed(
    initialContext: ActivityContext,
    input: StepInput,
    findRefusal: RefusalFinder,
  ): Promise<ActivityContext> {
    const { worker, signal } = initialContext;
    const wait = findRun(initialContext, input)?.wait;
    let shownReason = wait?.on === 'settings' ? wait.reason : null;
    for (let context = initialContext; ; context = createActivityContext(worker, signal)) {
      const reason = await findRefusal(context);
      if (reason !== shownReason) await sendEvent(input, { kind: 'settingsWait', reason });
      if (reason === null) return context;
      shownReason = reason;
      await sleep(POLL_INTERVAL_MS, null, { signal });
    }
  }

  function guardCode<I extends StepInput, O>(body: ActivityBody<I, O>, findRefusal: RefusalFinder): ActivityBody<I, O> {
    return async (initialContext, input) => {
      const context = await waitUntilAllowed(initialContext, input, findRefusal);
      const run = findRun(context, input);
      if (!run?.isUnconfined && !isUnconfined(context, run)) return body(context, input);
      // The signal precedes the step, so that a crash or a failure cannot lose it.
      if (!run?.isUnconfined) await sendEvent(input, { kind: 'unconfined' });
      return body(context, 'run' in input ? input : { ...input, isUnconfined: true });
    };
  }

  return {
    whenAllowed: (body) => async (context, input) =>
      body(await waitUntilAllowed(context, input, findSettingsRefusal), input),
    whenAllowedToRunCode: (body) => guardCode(body, findSettingsRefusal),
    whenAllowedToSpend: (body) => guardCode(body, findSpendingRefusal),
  };
}
