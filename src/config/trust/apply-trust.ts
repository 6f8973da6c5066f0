import { getTableValue, withTableValue } from '../../domain/table.js';
import type { Layer } from '../layers.js';
import { type Environment, PRIVATE_SETTINGS_FILE, SHARED_SETTINGS_FILE } from '../paths.js';
import type { Settings } from '../schema.js';
import { readApprovalRecord } from './approval-record.js';
import { DEFAULTS_FILE, evaluateTrust, inspectSetting, listSensitiveSettings, type Trust } from './evaluate.js';
import { DIRECTORY_KEYS, type RuleContext } from './rules.js';
import { isSuppliedByRepository } from './tracked-files.js';

export interface SettingsLayers {
  user: Layer;
  shared: Layer;
  /** Null if the file does not exist. */
  private: Layer | null;
}

/**
 * Returns the directories in use that `suppliedLayers` do not choose, and that a tracked symlink, at or below them, leads
 * out of the repository's files.
 */
function findRedirectedDefaults(layers: Layer[], suppliedLayers: Layer[], context: RuleContext): Layer {
  const entries = DIRECTORY_KEYS.flatMap((key) => {
    const layer = layers.findLast((candidate) => candidate[key] !== undefined);
    if (layer && suppliedLayers.includes(layer)) return [];
    const directory = String(layer?.[key] ?? context.userSettings[key]).trim();
    const paths = Object.keys(inspectSetting(DEFAULTS_FILE, key, directory, context)?.targets ?? {});
    return paths.some((path) => isSuppliedByRepository(context.root, path)) ? [[key, directory]] : [];
  });
  return Object.fromEntries(entries);
}

/**
 * Returns the two repository-level layers with each value that awaits approval replaced by its last approved value, or
 * removed if there is none.
 */
export function applyTrust(
  env: Environment,
  root: string,
  layers: SettingsLayers,
  userSettings: Settings,
): { trust: Trust; approvedLayers: Layer[] } {
  const privateLayer = layers.private ?? {};
  const allLayers = [layers.user, layers.shared, privateLayer];
  const isSandboxEnabled =
    allLayers.map((layer) => getTableValue(layer, 'sandbox.enabled')).findLast((value) => value !== undefined) !==
    false;
  const context = { root, searchPath: env.PATH ?? '', userSettings, isSandboxEnabled };
  const record = readApprovalRecord(env, root);

  const suppliedLayers = new Map([[SHARED_SETTINGS_FILE, layers.shared]]);
  // Asking git costs a process, so it is skipped if the answer cannot matter.
  const isOriginRelevant =
    record?.settings.some(({ file }) => file === PRIVATE_SETTINGS_FILE) ||
    listSensitiveSettings(PRIVATE_SETTINGS_FILE, privateLayer, { ...context, isSandboxEnabled: true }).length > 0;
  if (layers.private === null || (isOriginRelevant && isSuppliedByRepository(root, PRIVATE_SETTINGS_FILE)))
    suppliedLayers.set(PRIVATE_SETTINGS_FILE, privateLayer);

  const defaults = findRedirectedDefaults(allLayers, [...suppliedLayers.values()], context);
  const trust = evaluateTrust(new Map([[DEFAULTS_FILE, defaults], ...suppliedLayers]), record, context);
  const restoreApprovedValues = (file: string, layer: Layer): Layer =>
    trust.changes
      .filter((change) => change.file === file)
      .reduce(
        (result, { key, approved, hasFallback }) =>
          withTableValue(result, key, hasFallback ? approved?.value : undefined),
        layer,
      );
  return {
    trust,
    approvedLayers: [
      restoreApprovedValues(SHARED_SETTINGS_FILE, layers.shared),
      restoreApprovedValues(PRIVATE_SETTINGS_FILE, privateLayer),
    ],
  };
}
