import { writeTrustNotice } from '../../adapters/storage/trust-notice.js';
import { loadTrustedSettings } from '../../config/settings.js';
import { deleteApprovalRecord } from '../../config/trust/approval-record.js';
import { approveAllSettings, computeTrustHash } from '../../config/trust/approve.js';
import { isSameSetting, type SensitiveSetting, type Trust } from '../../config/trust/evaluate.js';
import { RULES } from '../../config/trust/rules.js';
import { UserError } from '../../domain/errors.js';
import { assertNotAgent, type ClientContext } from '../context.js';

type TrustScope = Pick<ClientContext, 'workspace' | 'env'>;

/** One setting as it is shown. Every string is safe to print. */
export interface SettingReport {
  file: string;
  key: string;
  effect: string;
  state: 'approved' | 'new' | 'changed' | 'removed';
  /** JSON text. Null if `state` is `removed`. */
  value: string | null;
  /** The last approved value as JSON text, if it differs from `value`. */
  previous: string | null;
  /** The scripts and directories that the approval also covers. */
  notes: string[];
}

export interface TrustReport {
  /** True if nothing awaits approval. */
  trusted: boolean;
  /** Identifies the values in `settings`. An approval must quote it. */
  hash: string;
  settings: SettingReport[];
}

/** Control, bidirectional and zero-width characters could hide or reorder part of a command. */
const INVISIBLE_CHARACTER = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

function escapeInvisibleCharacters(text: string): string {
  const escapeCodeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(INVISIBLE_CHARACTER, (character) => character.split('').map(escapeCodeUnit).join(''));
}

function describeTargets(current: SensitiveSetting, approved: SensitiveSetting | null): string[] {
  return Object.entries(current.targets).map(([path, target]) => {
    if (target.startsWith('/')) return `${path} leads to ${target}`;
    const previous = approved?.targets[path];
    const detail = previous && previous !== target ? 'its content has changed' : 'its content is part of the approval';
    return `${path} runs outside the sandbox, and ${detail}`;
  });
}

function toSettingReport(
  { file, key }: { file: string; key: string },
  state: SettingReport['state'],
  current: SensitiveSetting | null,
  approved: SensitiveSetting | null,
): SettingReport {
  const hasOtherValue = approved && approved.grantedJson !== current?.grantedJson;
  return {
    file,
    key,
    effect: RULES.get(key)?.effect ?? '',
    state,
    value: current && escapeInvisibleCharacters(current.grantedJson),
    previous: hasOtherValue ? escapeInvisibleCharacters(approved.grantedJson) : null,
    notes: current ? describeTargets(current, approved).map(escapeInvisibleCharacters) : [],
  };
}

export function toTrustReport(trust: Trust): TrustReport {
  const unchanged = trust.settings.filter((setting) => !trust.changes.some((change) => isSameSetting(change, setting)));
  return {
    trusted: trust.status === 'trusted',
    hash: computeTrustHash(trust),
    settings: [
      ...unchanged.map((setting) => toSettingReport(setting, 'approved', setting, null)),
      ...trust.changes.map((change) => {
        const { current, approved } = change;
        return toSettingReport(change, current ? (approved ? 'changed' : 'new') : 'removed', current, approved);
      }),
    ],
  };
}

export function getTrustReport({ env, workspace }: TrustScope): TrustReport {
  return toTrustReport(loadTrustedSettings(env, workspace.root).trust);
}

/** Approves the settings that were shown with `hash`. Throws if they have changed since. */
export function approveTrust(context: TrustScope, hash: string): TrustReport {
  const { env, workspace } = context;
  assertNotAgent(env);
  const { trust } = loadTrustedSettings(env, workspace.root);
  if (computeTrustHash(trust) !== hash)
    throw new UserError(
      'settings_changed',
      'The settings changed after they were shown, so nothing was approved. Review them again.',
    );
  approveAllSettings(env, workspace.root, trust);
  writeTrustNotice(workspace, null);
  return getTrustReport(context);
}

export function revokeTrust(context: TrustScope): TrustReport {
  assertNotAgent(context.env);
  deleteApprovalRecord(context.env, context.workspace.root);
  return getTrustReport(context);
}
