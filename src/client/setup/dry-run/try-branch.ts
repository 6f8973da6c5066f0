import { getCopyModeVariables } from '../../../adapters/git/hard-links.js';
import { renderBranchName } from '../../../adapters/git/run-branch.js';
import { openWorktreePool } from '../../../adapters/git/worktree-pool.js';
import { openWorktreeShell, type WorktreeShell } from '../../../adapters/git/worktree-shell.js';
import { getPortVariables } from '../../../adapters/process/port-range.js';
import { listUsedPorts } from '../../../adapters/sandbox/network/host-ports.js';
import { mayRejectBranchName } from '../../../domain/commit/hook-output.js';
import type { Diagnosis } from '../../../domain/diagnosis.js';
import { findAvailableBranchName } from '../../../domain/ticket/branch-name.js';
import { describeBranchNameRemedy } from '../../../domain/ticket/push-refusal.js';
import { suggestBranchTemplates } from '../../../domain/ticket/suggest-branch-templates.js';
import type { DryRunOptions, Trial } from './options.js';
import { diagnoseSetupFailure, type TrialOutcome } from './outcome.js';
import { tryCommit, trySourceCommit } from './try-commit.js';
import { diagnosePushRules, tryPush } from './try-push.js';
import { tryRewording } from './try-rewording.js';
import { tryTaskHooks } from './try-task-hooks.js';

/** No further template is tried after this time, because a hook may run the whole test suite for each. */
const TEMPLATE_SEARCH_TIMEOUT_MS = 30_000;

async function listBranchNames({ branches }: DryRunOptions): Promise<string[]> {
  return [...branches.local.tips.keys(), ...((await branches.loadPushRemote())?.tips.keys() ?? [])];
}

async function selectBranchName(options: DryRunOptions, branchTemplate: string): Promise<string> {
  const { git, config, ticket } = options;
  const name = await renderBranchName(git, { ...config, settings: { ...config.settings, branchTemplate } }, ticket);
  return findAvailableBranchName(name, await listBranchNames(options));
}

async function tryCommitAndPush(trial: Trial): Promise<TrialOutcome & { commit: string | null }> {
  const committed = await tryCommit(trial);
  if (!committed.commit) return committed;
  const firstPush = await tryPush(trial, committed.commit);
  const pushed = (await tryRewording(trial, committed.commit, firstPush.nameRefusal ?? '')) ?? firstPush;
  return { ...committed, ...pushed, diagnoses: [...committed.diagnoses, ...pushed.diagnoses] };
}

/** Returns the first of `templates` with which the trial passes, or null. */
async function findAcceptedTemplate(trial: Trial, templates: string[]): Promise<string | null> {
  const deadline = Date.now() + TEMPLATE_SEARCH_TIMEOUT_MS;
  for (const template of templates) {
    if (Date.now() > deadline) break;
    const branch = await selectBranchName(trial, template);
    trial.log(`trying the branch name ${branch}`);
    const { diagnoses, commit } = await tryCommitAndPush({ ...trial, branch });
    if (commit && diagnoses.every(({ level }) => level === 'ok')) return template;
  }
  return null;
}

async function addNameRemedy(
  trial: Trial,
  diagnosis: Diagnosis,
  refusal: string,
  isCommitted: boolean,
): Promise<Diagnosis> {
  const isNameSuspect = mayRejectBranchName(refusal, trial.branch);
  const templates = suggestBranchTemplates(refusal, await listBranchNames(trial));
  // A rejected commit takes up to 20 attempts. One template suffices for a hook that reads the ticket key from the name.
  const template = await findAcceptedTemplate(trial, isNameSuspect || isCommitted ? templates : templates.slice(0, 1));
  if (template)
    return {
      ...diagnosis,
      remedy: `Set "branchTemplate": "${template}" in forman.config.json. The same trial passes with it.`,
    };
  if (!isNameSuspect) return diagnosis;
  return { ...diagnosis, remedy: `${diagnosis.remedy} ${describeBranchNameRemedy(trial.branch)}` };
}

async function runTrial(trial: Trial): Promise<Diagnosis[]> {
  const setupFailure = await trial.shell.provision();
  if (setupFailure) return [diagnoseSetupFailure(setupFailure)];
  const hookDiagnoses = await tryTaskHooks(trial);
  trial.log('trying a commit and a push');
  const { diagnoses, commit, nameRefusal } = await tryCommitAndPush(trial);
  const refusal = nameRefusal === undefined ? undefined : diagnoses.pop();
  if (refusal) diagnoses.push(await addNameRemedy(trial, refusal, nameRefusal ?? '', commit !== null));
  if (!commit) return [...hookDiagnoses, ...diagnoses];
  const [sourceDiagnoses, ruleDiagnoses] = await Promise.all([
    trySourceCommit(trial),
    diagnosePushRules(trial, commit),
  ]);
  return [...hookDiagnoses, ...diagnoses.toSpliced(1, 0, ...sourceDiagnoses), ...ruleDiagnoses];
}

/** Takes a trial change through the hooks, a commit and a push, in a worktree like an agent's. */
export async function tryBranch(options: DryRunOptions): Promise<Diagnosis[]> {
  const { git, directory, workspace, config, ticket, base } = options;
  const branch = await selectBranchName(options, config.settings.branchTemplate);
  const pool = await openWorktreePool({ git, directory, gitDir: workspace.gitDir, warn: () => {} });
  const worktree = await pool.lease(base.commit);
  let shell: WorktreeShell | undefined;
  try {
    const env = {
      ...options.env,
      ...getPortVariables(workspace.dir, worktree.index, listUsedPorts(config)),
      ...getCopyModeVariables(worktree.path),
      PWD: worktree.path,
      FORMAN_TICKET: ticket.id,
      FORMAN_SUBTASK: `${ticket.id}.01`,
      FORMAN_BRANCH: branch,
    };
    shell = await openWorktreeShell(worktree, { ...options, env, pool });
    return await runTrial({ ...options, worktree, shell, branch });
  } finally {
    await shell?.close();
    await pool.release(worktree);
    await pool.trim(0);
  }
}
