import { readFileDiffs } from '../../adapters/git/diff.js';
import { createGit, type Git } from '../../adapters/git/git.js';
import { readRunRefs } from '../../adapters/git/refs.js';
import { executeProcess } from '../../adapters/process/execute.js';
import { UserError } from '../../domain/errors.js';
import { limitDiffSize, type RunDiff } from '../../domain/review/diff.js';
import { sumChangedLines } from '../../domain/review-report/diff-size.js';
import { getTargetBranch, isAwaitingReview } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { shortenCommit } from '../../domain/text.js';
import type { ClientContext } from '../context.js';

export const createCheckoutGit = ({ workspace, env }: ClientContext): Git =>
  createGit(workspace.root, env, executeProcess);

/** The commit to show: the published one for a run in review, otherwise the latest. Null if the run has no branch yet. */
export async function findDiffCommit(git: Git, run: Run): Promise<string | null> {
  if (!run.base) return null;
  if (isAwaitingReview(run) && run.publishedCommit) return run.publishedCommit;
  const refs = await readRunRefs(git, { ticket: run.ticket.id, key: run.key, branch: run.branch });
  return refs.privateRefs.get('head') ?? run.publishedCommit ?? refs.localBranchTip ?? null;
}

/** Expands `revision` to a full commit id, and finds the base of its diff. Throws if this clone lacks the commit. */
export async function resolveDiffRange(
  git: Git,
  run: Run,
  revision: string,
): Promise<Pick<RunDiff, 'base' | 'commit'>> {
  const { inspection } = run;
  const parsed = await git.tryRun(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
  const commit = parsed.stdout.trim();
  if (commit === inspection?.commit) return { base: inspection.base, commit };
  // The branch may have merged a later commit of its target than the one that the run started from.
  const targets = [getTargetBranch(run).commit, ...(inspection ? [inspection.base] : [])];
  const base = commit && (await git.tryRun(['merge-base', commit, ...targets])).stdout.trim();
  if (base) return { base, commit };
  throw new UserError(
    'bad_input',
    `This clone has no commit ${shortenCommit(revision)} of ${run.branch}. If the run is on another host, run \`git fetch\`.`,
  );
}

/** Returns the diff that the verdict and the pull request of `run` are about, or null if it has no branch yet. */
export async function readRunDiff(context: ClientContext, run: Run): Promise<RunDiff | null> {
  const git = createCheckoutGit(context);
  const head = await findDiffCommit(git, run);
  if (!head) return null;
  const { base, commit } = await resolveDiffRange(git, run, head);
  const files = limitDiffSize(await readFileDiffs(git, base, commit));
  const review = run.reviews.at(-1);
  const findings = (review?.findings ?? []).map((finding) =>
    review?.commit === commit ? finding : { ...finding, line: null },
  );
  return { base, commit, files, totals: sumChangedLines(files), findings };
}
