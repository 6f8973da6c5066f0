import { listTreeChanges, type TreeChange, type TreeEntry } from '../../adapters/git/diff.js';
import { editTree, type TreeEdit } from '../../adapters/git/edit-tree.js';
import type { Git } from '../../adapters/git/git.js';
import { createInternalCommit } from '../../adapters/git/merge.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import { getCheckKind } from '../../domain/verification/check-kinds.js';
import type { CheckRun } from '../../domain/verification/check-run.js';
import type { RegressionProof } from '../../domain/verification/evidence.js';
import type { FileChange, FileVersion, Overlay } from '../../domain/verification/proof/file-change.js';
import { needsFileText, planProof } from '../../domain/verification/proof/proof-plan.js';
import type { ProofTicket } from '../../domain/verification/proof/ticket-intent.js';
import {
  decideProof,
  decideWithoutRunning,
  isExitStatusAmbiguous,
  mayHaveSkippedTests,
  needsBaseRuns,
  selectProofCommands,
} from '../../domain/verification/regression-proof.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findEditedCheckScripts } from './check-scripts.js';
import type { CleanTreeRequest } from './clean-tree.js';
import { executeBaseChecks, executeChecks } from './execute-checks.js';

export interface ProofRequest {
  run: RunIdentity;
  /** The tip of the base branch. */
  base: string;
  /** The branch, merged with `base`. */
  commit: string;
  changedPaths: string[];
  commands: string[];
  /** The runs of `commands` on `commit`, which add no failure to the base. */
  runs: CheckRun[];
  ticket: ProofTicket;
}

async function readChanges(git: Git, treeChanges: TreeChange[], checkScripts: string[]): Promise<FileChange[]> {
  const readVersion = async (entry: TreeEntry | null): Promise<FileVersion | null> => {
    if (!entry) return null;
    const isRead = entry.mode.startsWith('100') && needsFileText(entry.path, checkScripts);
    return { path: entry.path, text: isRead ? await git(['cat-file', 'blob', entry.objectId]) : '' };
  };
  const changes: FileChange[] = [];
  for (const entries of treeChanges) {
    const [before, after] = await Promise.all([readVersion(entries.before), readVersion(entries.after)]);
    changes.push({ before, after, hasNewContent: entries.before?.objectId !== entries.after?.objectId });
  }
  return changes;
}

/** Creates a commit, on no branch, that has the base's source and the branch's tests. */
async function createOverlayCommit(
  git: Git,
  base: string,
  treeChanges: TreeChange[],
  overlay: Overlay,
): Promise<string> {
  const branchEntries = new Map(treeChanges.map(({ after }) => [after?.path, after]));
  const edits = new Map<string, TreeEdit>();
  for (const [path, content] of overlay)
    edits.set(path, content === 'branch' ? (branchEntries.get(path) ?? null) : (content?.text ?? null));
  return createInternalCommit(git, await editTree(git, base, edits), base, "Apply the branch's tests");
}

/** Uses `executeBaseChecks` for each failure that it returns, so that a flaky test is not taken for proof. */
async function runOnOverlay(
  context: ActivityContext,
  request: CleanTreeRequest,
  commands: string[],
  branchRuns: CheckRun[],
): Promise<CheckRun[]> {
  const isAmbiguous = isExitStatusAmbiguous(commands, branchRuns);
  const plainRuns = await (isAmbiguous ? executeChecks : executeBaseChecks)(context, request, commands);
  const isDecided = isAmbiguous ? plainRuns.every(({ passed }) => passed) : !mayHaveSkippedTests(plainRuns, branchRuns);
  if (isDecided) return plainRuns;
  const completeRuns = await executeBaseChecks(context, request, commands, { keepsGoing: true });
  // Continuing after a failure rewrites the scripts. A failure that only the rewritten script has is no proof.
  return completeRuns.map((run, index) => (!run.isSetup && plainRuns[index]?.passed ? plainRuns[index] : run));
}

/** Runs the change's new and edited tests on the base's source, to see whether they fail without the change. */
export async function proveRegression(context: ActivityContext, request: ProofRequest): Promise<RegressionProof> {
  const { git } = context;
  const { run, base, commit, commands, runs: branchRuns, ticket } = request;
  const proofCommands = selectProofCommands(commands, branchRuns);
  const testCommands = proofCommands.filter((command) => getCheckKind(command) !== 'build');
  // The commits are swapped to find the scripts that the branch's checks execute, including new ones.
  const scripts = await findEditedCheckScripts(
    context,
    { base: commit, commit: base },
    testCommands,
    request.changedPaths,
  );
  const checkScripts = [...scripts.keys()];
  const treeChanges = await listTreeChanges(git, base, commit);
  const changes = await readChanges(git, treeChanges, checkScripts);
  const plan = planProof({ changes, commands: testCommands, checkScripts });
  const knownProof = decideWithoutRunning(plan, ticket, { commands, proofCommands });
  if (knownProof) return knownProof;

  const log = context.createLogger(run.ticket, 'checks');
  const runOnBase = (): Promise<CheckRun[]> => executeBaseChecks(context, { run, commit: base, log }, proofCommands);
  if (plan.testFiles.length === 0) {
    log('looking for the failing test on the base');
    const baseRuns = await runOnBase();
    return decideProof([], { branchRuns, overlayRuns: baseRuns, baseRuns }, ticket);
  }

  log("running the changed tests on the base's source");
  const overlayCommit = await createOverlayCommit(git, base, treeChanges, plan.overlay);
  const overlayRuns = await runOnOverlay(context, { run, commit: overlayCommit, log }, proofCommands, branchRuns);
  const runs = { branchRuns, overlayRuns, baseRuns: null };
  const baseRuns = needsBaseRuns(plan.testFiles, runs, ticket) ? await runOnBase() : null;
  return decideProof(plan.testFiles, { ...runs, baseRuns }, ticket);
}
