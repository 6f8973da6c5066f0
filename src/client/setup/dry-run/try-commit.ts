import { extname } from 'node:path';
import { type CommitResult, commitChanges } from '../../../adapters/git/commit.js';
import { findCommitHooks, type HookFailure } from '../../../adapters/git/commit-hooks.js';
import { readConventions, readSignOff } from '../../../adapters/git/conventions.js';
import { editTree } from '../../../adapters/git/edit-tree.js';
import { splitLines } from '../../../adapters/git/git.js';
import { hasDependencyChanges } from '../../../adapters/git/lockfiles.js';
import { createInternalCommit } from '../../../adapters/git/merge.js';
import { checkOutCommit, restoreWorktreeFiles } from '../../../adapters/git/worktree.js';
import { statWorktreePath, writeWorktreeFile } from '../../../adapters/git/worktree-files.js';
import { describeMessageRejection } from '../../../domain/commit/hook-output.js';
import type { CommitDescription } from '../../../domain/commit/message.js';
import type { Diagnosis } from '../../../domain/diagnosis.js';
import { HOOK_TIMEOUT_SECONDS, type Trial } from './options.js';
import {
  appendOutput,
  diagnoseSlowHook,
  findEnvironmentRemedy,
  hasExceededHookTimeout,
  type TrialOutcome,
} from './outcome.js';

const TOPIC = 'commit';
const TRIAL_FILE = 'forman-dry-run.txt';
/** Long enough to be wrapped, as an agent's summary is. */
const TRIAL_BODY = `Add ${TRIAL_FILE} to test whether the hooks and the remote accept a commit that is made like those of a run.`;
const MAX_SAMPLE_FILES = 5;
const MAX_SAMPLE_BYTES = 100_000;

export function describeTrialCommit({ ticket }: Trial): CommitDescription {
  const task = `${ticket.id}.01`;
  return { ticket: ticket.id, task, subject: `${task}: ${ticket.title}`, body: TRIAL_BODY, type: 'feat' };
}

async function commitPaths(trial: Trial, start: string, paths: string[], signCommits: boolean): Promise<CommitResult> {
  const { git, worktree, shell, branch, redact } = trial;
  const { commit: convention } = await readConventions(git, start);
  return commitChanges(git, worktree, shell, {
    description: {
      ...describeTrialCommit(trial),
      convention,
      ...(convention.hasSignOff && { signOff: await readSignOff(git) }),
    },
    preferredForms: [],
    paths,
    branch,
    start,
    merge: null,
    gitSettings: { ...trial.branches.gitSettings, signCommits },
    hookTimeoutSeconds: HOOK_TIMEOUT_SECONDS,
    validate: async () => [],
    redact,
  });
}

function describeFailure(failure: HookFailure): [cause: string, remedy: string] {
  switch (failure.kind) {
    case 'messageRejected':
      return describeMessageRejection(failure.hook, failure.message);
    case 'rejected':
      return [
        'The pre-commit hook rejected a trial commit:',
        'Make `git commit` work in a fresh checkout: install what the hook needs in "hooks.setup".',
      ];
    case 'unavailable':
      return ['A trial commit failed:', 'Make `git commit` work without a prompt, and unlock the signing key.'];
  }
}

/** Commits a new file on the base. `commit` is null if that fails. */
export async function tryCommit(trial: Trial): Promise<TrialOutcome & { commit: string | null }> {
  const { git, worktree, base, redact } = trial;
  const { signCommits } = trial.branches.gitSettings;
  await checkOutCommit(git, worktree, base.commit);
  writeWorktreeFile(worktree.path, TRIAL_FILE, 'A dry run.\n');
  const startTime = Date.now();
  const result = await commitPaths(trial, base.commit, [TRIAL_FILE], signCommits);
  if (result.kind === 'committed') {
    const detail = `A trial commit passed your hooks${signCommits ? ' and was signed' : ''}.`;
    return { diagnoses: [{ topic: TOPIC, level: 'ok', detail }], commit: result.commit };
  }
  if (result.kind === 'unavailable' && hasExceededHookTimeout(startTime))
    return { diagnoses: [diagnoseSlowHook(TOPIC, 'A trial commit')], commit: null };
  if (result.kind === 'invalid') throw new Error(result.violations.join('\n'));
  const [[cause, remedy], { output }] = [describeFailure(result), result];
  const detail = appendOutput(cause, redact(output));
  const environmentRemedy = findEnvironmentRemedy(output);
  return {
    diagnoses: [{ topic: TOPIC, level: 'fail', detail, remedy: environmentRemedy ?? remedy }],
    commit: null,
    ...(result.kind !== 'unavailable' && !environmentRemedy && { nameRefusal: output }),
  };
}

/** Returns recently changed files of different types, which are likely to pass the current rules. */
async function selectSampleFiles({ git, worktree, base }: Trial): Promise<string[]> {
  const logFlags = ['-50', '-z', '--no-show-signature', '--no-renames', '--name-only', '--format='];
  const pathByExtension = new Map<string, string>();
  for (const path of splitLines(await git(['log', ...logFlags, base.commit, '--']), '\0')) {
    if (pathByExtension.size === MAX_SAMPLE_FILES) break;
    const extension = extname(path);
    if (!extension || pathByExtension.has(extension) || /(^|\/)\./.test(path) || hasDependencyChanges([path])) continue;
    const stats = statWorktreePath(worktree.path, path);
    if (stats?.isFile() && stats.size <= MAX_SAMPLE_BYTES) pathByExtension.set(extension, path);
  }
  return [...pathByExtension.values()];
}

/** Commits files of the base as if they were new, because tools such as lint-staged run a linter only for its file type. */
export async function trySourceCommit(trial: Trial): Promise<Diagnosis[]> {
  const { git, worktree, base, redact } = trial;
  if (!findCommitHooks(worktree, trial.branches.gitSettings.hooksDir).names.includes('pre-commit')) return [];
  const paths = await selectSampleFiles(trial);
  if (paths.length === 0) return [];
  const tree = await editTree(git, base.commit, new Map(paths.map((path) => [path, null])));
  const start = await createInternalCommit(git, tree, base.commit, 'Remove the sample files');
  await checkOutCommit(git, worktree, start);
  await restoreWorktreeFiles(git, worktree, base.commit);
  const result = await commitPaths(trial, start, paths, false);
  if (result.kind !== 'rejected') return [];
  const environmentRemedy = findEnvironmentRemedy(result.output);
  return [
    {
      topic: TOPIC,
      level: environmentRemedy ? 'fail' : 'warn',
      detail: appendOutput(
        `The pre-commit hook rejects ${paths.join(', ')}, unchanged from ${base.branch}:`,
        redact(result.output),
      ),
      remedy:
        environmentRemedy ?? 'Fix what the hook reports. Otherwise an agent that edits those files is paid to fix it.',
    },
  ];
}
