import { isAncestor } from '../../adapters/git/git.js';
import { getRunRefName } from '../../adapters/git/refs.js';
import { readRunKnowledge, updateRunKnowledge } from '../../adapters/storage/run-knowledge.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { type BlockerSummary, summarizeBlockers } from '../../domain/memory/blocker-summary.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { getRunOutcome } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import { callTracker } from '../runtime/abort.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findOpenRun } from '../runtime/open-run.js';

/** The session holds an agent slot meanwhile. */
const TITLE_TIMEOUT_MS = 3000;

/** The tracker is asked once per run. A failure costs only the title. */
function loadTitle(
  { worker, config, redact, signal }: ActivityContext,
  { run }: SessionInput,
  trackerKind: TrackerKind,
  id: string,
): Promise<string | null> {
  return worker.runExclusive(`blocker ${run.key} ${id}`, async () => {
    const cached = readRunKnowledge(worker.workspace, run).blockerTitles?.find((entry) => entry.id === id);
    if (cached) return cached.title;
    const ticket = await callTracker(
      async () => (await worker.getTracker(trackerKind, config)).get(id),
      signal,
      AbortSignal.timeout(TITLE_TIMEOUT_MS),
    ).catch(() => null);
    signal.throwIfAborted();
    const title = ticket && redact(ticket.title);
    updateRunKnowledge(worker.workspace, run, ({ blockerTitles = [] }) => ({
      blockerTitles: [...blockerTitles, { id, title }],
    }));
    return title;
  });
}

/** Without a pull request, a run does not observe its merge. */
async function isMergedByHand({ git }: ActivityContext, { run }: SessionInput, blocker: Run): Promise<boolean> {
  const [outcome, commit] = [getRunOutcome(blocker), blocker.publishedCommit];
  if (outcome?.status !== 'done' || outcome.merged || !commit) return false;
  return isAncestor(git, commit, getRunRefName(run, 'base'));
}

/** Summarizes the ticket's blockers from their runs' snapshots, which outlive the runs and `forman gc`. */
export async function loadBlockerSummaries(context: ActivityContext, input: SessionInput): Promise<BlockerSummary[]> {
  const { openRuns, workspace } = context.worker;
  const ownRun = findOpenRun(context.worker, input.run);
  const sources = (input.ticket.blockedBy ?? []).map(async ({ id, state }) => {
    const run = openRuns.get(id) ?? readSnapshot(workspace, id);
    const title = run ? null : await loadTitle(context, input, ownRun?.tracker ?? context.config.tracker, id);
    return { id, state, run, title, isMergedByHand: run !== null && (await isMergedByHand(context, input, run)) };
  });
  return summarizeBlockers(await Promise.all(sources), ownRun?.parents ?? []);
}
