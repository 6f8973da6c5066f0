import { setTimeout as sleep } from 'node:timers/promises';
import { listChangedFiles } from '../../adapters/git/diff.js';
import { createInternalCommit, mergeTrees } from '../../adapters/git/merge.js';
import { getRunHead, isBranchMovedExternally, readRunRefs } from '../../adapters/git/refs.js';
import { resolveBranchChecks } from '../../adapters/git/resolve-commands.js';
import { readMergedMemberRuns } from '../../adapters/storage/member-runs.js';
import { saveTestReports } from '../../adapters/storage/test-reports.js';
import { hasSameContent } from '../../adapters/tracker/ticket-text.js';
import { shrinkToFit, truncateStrings } from '../../domain/payload-size.js';
import { sumChangedLines } from '../../domain/review-report/diff-size.js';
import type { InspectInput } from '../../domain/run/activity-inputs.js';
import { toRunTicket } from '../../domain/run/create.js';
import { listSkippedTasks } from '../../domain/run/skip.js';
import { MAX_DESCRIPTION_LENGTH } from '../../domain/run/state.js';
import type { InspectedBranch, InspectionResult } from '../../domain/run/step-results.js';
import { redactJson } from '../../domain/secrets.js';
import { isFinished } from '../../domain/ticket/ticket.js';
import { addsNoFailure, type Inspection, listChangedPaths } from '../../domain/verification/evidence.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { catchOutage, loadBranchView } from '../runtime/branch-view.js';
import { findOpenRun } from '../runtime/open-run.js';
import type { Outage } from '../types.js';
import { findWeakenedChecks } from '../verification/find-weakened-checks.js';
import { inspectAddedFiles } from '../verification/inspect-added-files.js';
import { proveRegression } from '../verification/regression-proof.js';
import { runChecks } from '../verification/run-checks.js';
import { findDroppedAncestor } from './base-history.js';
import { fetchBaseTip } from './fetch-base.js';

const TRACKER_TIMEOUT_MS = 3000;
const MAX_LISTED_FILES = 200;
const MAX_INSPECTION_BYTES = 250_000;

/**
 * Reads the current ticket, because a run may finish between two polls and miss an edit. Null if it is unchanged, and on
 * error or timeout.
 */
async function readTicket(context: ActivityContext, input: InspectInput): Promise<InspectedBranch['ticket']> {
  const lookup = context.worker
    .getTracker(input.tracker, context.config)
    .then((tracker) => tracker.lookup([{ id: input.ticket.id, key: input.ticket.key }]));
  const [ticket] = await Promise.race([lookup.catch(() => []), sleep(TRACKER_TIMEOUT_MS, [], { ref: false })]);
  if (!ticket) return null;
  const { title, description } = toRunTicket(ticket);
  const plannedText = context.worker.openRuns.get(input.run.ticket)?.ticket ?? input.ticket;
  const currentText = redactJson({ title, description }, context.redact);
  if (!isFinished(ticket.state) && (await hasSameContent(currentText, plannedText))) return null;
  // An edit above the length limit is ignored, so the rest of it is not needed.
  return { title, description: description.slice(0, 2 * MAX_DESCRIPTION_LENGTH), state: ticket.state };
}

interface Revisions {
  head: string;
  /** The merge base of `head` and the target branch. */
  forkPoint: string;
  /** The commit under test, which is `head` merged with `base`. */
  commit: string;
  /** The tip of the target branch, or `forkPoint` if that cannot be merged. */
  base: string;
}

async function collectEvidence(
  context: ActivityContext,
  { run, ticket, declaredPaths }: InspectInput,
  { head, forkPoint, commit, base }: Revisions,
): Promise<Inspection> {
  const { git, config } = context;
  const files = await listChangedFiles(git, forkPoint, head);
  const changes = {
    commit: head,
    base: forkPoint,
    files: files.slice(0, MAX_LISTED_FILES),
    fileCount: files.length,
    lineTotals: sumChangedLines(files),
  };
  if (files.length === 0) return { ...changes, checks: [], weakened: [] };

  // The paths differ from those of `files` if the base has renamed one.
  const changedPaths = listChangedPaths(commit === head ? files : await listChangedFiles(git, base, commit));
  const ticketText = `${ticket.title}\n${ticket.description}`;
  const [commands, unexpectedFiles] = await Promise.all([
    resolveBranchChecks(git, config.settings, base, commit, config.ambient),
    inspectAddedFiles(context, { base, commit, declaredPaths, ticketText }),
  ]);
  const target = { run, head, commit, base };
  const outcome = await runChecks(context, target, commands, changedPaths);
  const { results: checks, runs } = outcome;
  saveTestReports(context.worker.workspace, run.ticket, head, runs);
  const regressionProof = checks.every(addsNoFailure)
    ? await proveRegression(context, { run, base, commit, changedPaths, commands, runs, ticket })
    : null;
  const openRun = findOpenRun(context.worker, run);
  const skippedMemberTasks = (openRun ? readMergedMemberRuns(context.worker.workspace, openRun) : []).flatMap(
    listSkippedTasks,
  );
  return {
    ...changes,
    checks,
    ...(skippedMemberTasks.length > 0 && { skippedMemberTasks }),
    weakened: await findWeakenedChecks(context, target, changedPaths, outcome),
    ...(regressionProof && { regressionProof: redactJson(regressionProof, context.redact) }),
    ...(unexpectedFiles && { unexpectedFiles: redactJson(unexpectedFiles, context.redact) }),
  };
}

/** Checks the branch merged with the current tip of its target, without using an agent. The branch is not changed. */
export function inspectBranch(context: ActivityContext, input: InspectInput): Promise<InspectionResult | Outage> {
  const { git } = context;
  return catchOutage(async (): Promise<InspectionResult> => {
    const ticketPromise = readTicket(context, input);
    const [refs, view] = await Promise.all([readRunRefs(git, input.run), loadBranchView(context)]);
    // A moved base is no reason to publish the commits that a person has not pushed yet.
    if (isBranchMovedExternally(refs) && !(input.isRecheck && view.remote)) return { kind: 'branchMoved' };
    const head = getRunHead(refs);
    const { branch, commit: tip } = await fetchBaseTip(context, input, view);
    const history = { refs, base: input.base, tip };
    if (branch !== input.base.branch || (await findDroppedAncestor(context, history))) return { kind: 'branchMoved' };

    const target = input.parent ?? { branch, commit: tip };
    // A parent that still has dropped commits is not merged, because `head` has rewritten copies of its commits.
    const isParentCopied = input.parent && (await findDroppedAncestor(context, history, target.commit));
    const forkPoint = await git(['merge-base', isParentCopied ? tip : target.commit, head]);
    const merge = isParentCopied || forkPoint === target.commit ? null : await mergeTrees(git, head, target.commit);
    const isConflicting = merge?.isClean === false;
    if (isConflicting && !input.isDraft) return { kind: 'baseConflicts', commit: target.commit };
    const isInBase =
      input.isRecheck && (forkPoint === head || merge?.tree === (await git(['rev-parse', `${target.commit}^{tree}`])));
    if (isInBase) return { kind: 'alreadyInBase', commit: target.commit };

    const commit = merge?.isClean
      ? await createInternalCommit(git, merge.tree, [head, target.commit], `Merge ${target.branch}`)
      : head;
    const base = merge?.isClean ? target.commit : forkPoint;
    const evidence = await collectEvidence(context, input, { head, forkPoint, commit, base });
    const inspection = shrinkToFit(
      isConflicting ? evidence : { ...evidence, target },
      MAX_INSPECTION_BYTES,
      (value, { maxBytes }) => truncateStrings(value, maxBytes),
    );
    return {
      kind: 'inspected',
      inspection,
      ticket: await ticketPromise,
      ...(isConflicting && { conflictingBase: target.commit }),
    };
  });
}
