import type { PickingLimits } from '../domain/dispatch/limits.js';
import type { SelectionRules } from '../domain/dispatch/selection.js';
import type { PlanRules } from '../domain/plan/state.js';
import type { RunPolicy } from '../domain/run/state.js';
import type { TrackerKind } from '../domain/ticket/ticket.js';
import type { Environment } from './paths.js';
import type { Settings } from './schema.js';
import { loadTrustedSettings, type TrustedSettings } from './settings.js';
import { loadVariables, type Variables } from './variables.js';

export interface Config extends Variables, TrustedSettings {
  /** The label that marks a ticket as created for forman. */
  label: string;
  /** The default tracker, used without `--tracker`. */
  tracker: TrackerKind;
}

function applyJiraOverrides(settings: Settings): Settings {
  const { jira, notes, pollSeconds } = settings;
  return {
    ...settings,
    notes: jira?.commentDetail ?? notes ?? 'summary',
    pollSeconds: jira?.pollSeconds ?? pollSeconds,
  };
}

export function loadConfig(env: Environment, root: string): Config {
  const variables = loadVariables(env, root);
  const trustedSettings = loadTrustedSettings(env, root);
  const { settings } = trustedSettings;
  const tracker = settings.tracker ?? (settings.jira ? 'jira' : variables.values.LINEAR_API_KEY ? 'linear' : 'local');
  return {
    ...variables,
    ...trustedSettings,
    settings: tracker === 'jira' ? applyJiraOverrides(settings) : settings,
    label: variables.values.FORMAN_LABEL ?? 'forman',
    tracker,
  };
}

export function buildRunPolicy(settings: Settings, searchable: boolean): RunPolicy {
  return {
    concurrency: settings.concurrency,
    review: settings.review.enabled,
    rounds: settings.review.rounds,
    ticketUsd: settings.budget.ticketUsd,
    notes: settings.notes ?? 'off',
    questionSeconds: settings.questionSeconds ?? null,
    ...(settings.planApproval && { planApproval: true }),
    snapshotAfterSeconds: settings.limits.restSeconds,
    searchable,
  };
}

export function buildPlanRules({ concurrency, budget, waitAtGate, pollSeconds }: Settings): PlanRules {
  return { concurrency, budgetUsd: budget.planUsd, waitAtGate, pollMs: Math.max(250, pollSeconds * 1000) };
}

export function buildSelectionRules(
  { label, settings }: Config,
  { any, stack }: { any: boolean; stack: boolean },
): SelectionRules {
  return { label: any ? null : label, ownerLabel: settings.ownerLabel, stack };
}

export function buildDispatchLimits({ concurrency, limits }: Settings): PickingLimits {
  return { concurrency, openPullRequests: limits.openPullRequests };
}
