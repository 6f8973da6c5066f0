import type { Config } from '../../config/config.js';
import type { Environment } from '../../config/paths.js';
import { readApprovalRecord } from '../../config/trust/approval-record.js';
import { computeScriptDigests } from '../../config/trust/checkout-paths.js';
import { isSameSetting, type SensitiveSetting } from '../../config/trust/evaluate.js';
import { isDirectoryKey } from '../../config/trust/rules.js';
import { getRunStatus } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { isWorking } from '../../domain/run/view.js';

// The worker keeps an earlier configuration while the settings files are invalid, or were deleted during a run.

/**
 * Deleting all sensitive settings needs no approval, so a switch to a branch without them would take the checks away
 * from the runs in progress. Those keep `previous`. Preparing or resuming a run is when new settings take effect.
 */
export function wouldDropSettingsMidRun(previous: Config, next: Config, openRuns: Iterable<Run>): boolean {
  const isMidRun = (run: Run): boolean =>
    isWorking({ status: getRunStatus(run) }) && run.phase.kind !== 'preparing' && run.sync.kind !== 'refreshing';
  return (
    previous.trust.status !== 'unapproved' &&
    !previous.trust.hasDeletedSettings &&
    next.trust.hasDeletedSettings &&
    [...openRuns].some(isMidRun)
  );
}

export function markSettingsDeleted(config: Config): Config {
  return { ...config, trust: { ...config.trust, status: 'changed', hasDeletedSettings: true } };
}

function hasChangedScript(root: string, { key, targets }: SensitiveSetting): boolean {
  if (isDirectoryKey(key)) return false;
  const digests = computeScriptDigests(root, Object.keys(targets));
  return Object.entries(targets).some(([path, digest]) => digests[path] !== digest);
}

/** Returns `config` as unapproved if its approval was revoked, or a script that it names has changed, since loading. */
export function recheckApproval(env: Environment, root: string, config: Config): Config {
  const { trust } = config;
  if (trust.status === 'unapproved') return config;
  const loadedSettings = [
    ...trust.settings.filter((setting) => !trust.changes.some((change) => isSameSetting(change, setting))),
    ...trust.changes.flatMap(({ approved }) => approved ?? []),
  ];
  const isRevoked = readApprovalRecord(env, root) === null;
  const changes = loadedSettings
    .filter((setting) => isRevoked || hasChangedScript(root, setting))
    .map((current) => ({ file: current.file, key: current.key, current, approved: null, hasFallback: false }));
  return changes.length === 0 ? config : { ...config, trust: { ...trust, status: 'unapproved', changes } };
}
