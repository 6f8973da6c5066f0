import { openRepositoryCodeHost } from '../../../adapters/forge/open-for-repository.js';
import { parseRemoteUrl } from '../../../adapters/forge/remote-url.js';
import { listUrlSpellings } from '../../../adapters/forge/url-spellings.js';
import type { RemoteBranches } from '../../../adapters/git/branches.js';
import { describeGitFailure } from '../../../adapters/git/git.js';
import { findHooks } from '../../../adapters/git/git-hooks.js';
import { runPrePushHook } from '../../../adapters/git/pre-push.js';
import { fetchRemoteSnapshots } from '../../../adapters/git/pre-push-setup.js';
import { discardPrivateGitDirectory } from '../../../adapters/git/private-git-directory.js';
import { probePushAccess, probeRemoteHooks } from '../../../adapters/git/probe-push.js';
import { listPushUrls } from '../../../adapters/git/remote-urls.js';
import { checkOutCommit } from '../../../adapters/git/worktree.js';
import { listStandardMessages } from '../../../domain/commit/message-forms.js';
import type { Diagnosis } from '../../../domain/diagnosis.js';
import { HOOK_TIMEOUT_SECONDS, type Trial } from './options.js';
import {
  appendOutput,
  diagnoseSlowHook,
  findEnvironmentRemedy,
  hasExceededHookTimeout,
  type TrialOutcome,
} from './outcome.js';
import { describeTrialCommit } from './try-commit.js';

const TOPIC = 'push';
const PROBE_TIMEOUT_MS = 60_000;
const REFUSAL_REMEDY =
  'Remove the cause that the output names. If it is the commit message, add a commit-msg hook that rewrites it to comply.';

function createRefusal({ branch, redact }: Trial, subject: string, output: string): TrialOutcome {
  const environmentRemedy = findEnvironmentRemedy(output);
  const detail = appendOutput(`${subject} rejected a trial push of ${branch}:`, redact(output));
  const remedy = environmentRemedy ?? REFUSAL_REMEDY;
  return {
    diagnoses: [{ topic: TOPIC, level: 'fail', detail, remedy }],
    ...(!environmentRemedy && { nameRefusal: output }),
  };
}

/** Returns null if there is no pre-push hook, or if it passes. */
async function tryPrePushHook(trial: Trial, remote: string, commit: string): Promise<TrialOutcome | null> {
  const { git, shell, worktree, branches, base, branch } = trial;
  const { hooksDir } = branches.gitSettings;
  if (findHooks(hooksDir, ['pre-push']).length === 0) return null;
  await checkOutCommit(git, worktree, commit);
  // An earlier command's private git directory has another HEAD.
  discardPrivateGitDirectory(worktree);
  const snapshots = await fetchRemoteSnapshots(branches, base.branch);
  const update = { remote, branch, ref: `refs/heads/${branch}`, commit, previous: null };
  const startTime = Date.now();
  const output = await runPrePushHook(git, shell, hooksDir, update, snapshots, HOOK_TIMEOUT_SECONDS);
  await shell.stopCommands();
  if (output === null) return null;
  return hasExceededHookTimeout(startTime)
    ? { diagnoses: [diagnoseSlowHook(TOPIC, 'The pre-push hook')] }
    : createRefusal(trial, 'The pre-push hook', output);
}

/** github.com runs no hooks of its users. Its API reports its rules instead. */
async function isOnGitHubCom({ git, config }: Trial, remote: string): Promise<boolean> {
  const spellings = await Promise.all(
    (await listPushUrls(git, remote)).map((url) => listUrlSpellings(git, url, config.ambient)),
  );
  return spellings.every((urls) => parseRemoteUrl(urls.at(-1) ?? '')?.host === 'github.com');
}

async function tryRemote(trial: Trial, { name, tips }: RemoteBranches, commit: string): Promise<TrialOutcome> {
  const { git, config, branch, redact } = trial;
  // A probe of an empty remote would upload the whole history.
  const shouldProbeHooks = tips.size > 0 && !(await isOnGitHubCom(trial, name));
  const probePush = shouldProbeHooks ? probeRemoteHooks : probePushAccess;
  const failure = await probePush(
    git,
    { remote: name, branch, commit },
    { env: config.ambient, timeoutMs: PROBE_TIMEOUT_MS },
  );
  if (!failure)
    return {
      diagnoses: [{ topic: TOPIC, level: 'ok', detail: `A branch such as ${branch} can be pushed to ${name}.` }],
    };
  const output = describeGitFailure(failure);
  if (failure.stdout.includes('[remote rejected]')) return createRefusal(trial, `The remote ${name}`, output);
  const remedy = `Make \`git push ${name}\` work without a prompt. If you cannot write there, add your fork as a remote, and set "pushRemote" to its name.`;
  return {
    diagnoses: [
      { topic: TOPIC, level: 'fail', detail: appendOutput(`Cannot push to ${name}:`, redact(output)), remedy },
    ],
  };
}

/** Tests whether a run could push `commit`. Changes no ref of the remote. */
export async function tryPush(trial: Trial, commit: string): Promise<TrialOutcome> {
  const remote = await trial.branches.loadPushRemote();
  if (!remote) return { diagnoses: [] };
  return (await tryPrePushHook(trial, remote.name, commit)) ?? tryRemote(trial, remote, commit);
}

/** Reports the rules of the code host that would reject `commit`. */
export async function diagnosePushRules(trial: Trial, commit: string): Promise<Diagnosis[]> {
  const { git, config, branches, branch } = trial;
  const { codeHost } = await openRepositoryCodeHost(git, (await branches.loadPushRemote())?.name ?? null, config);
  if (!codeHost) return [];
  const fields = await git(['log', '-1', '--no-show-signature', '--format=%ae%x00%ce%x00%B', commit, '--']);
  const [authorEmail = '', committerEmail = '', commitMessage = ''] = fields.split('\0');
  const isSigned = branches.gitSettings.signCommits;
  const rewordedMessages = listStandardMessages(describeTrialCommit(trial));
  return codeHost.diagnosePushRules({ branch, commitMessage, rewordedMessages, authorEmail, committerEmail, isSigned });
}
