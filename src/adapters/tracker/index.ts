import { resolve } from 'node:path';
import type { Config } from '../../config/config.js';
import { assertSettingsLoaded, JIRA_HOST_KEYS } from '../../config/trust/errors.js';
import { ServiceError } from '../../domain/errors.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import { syncBackup } from '../storage/backup/sync-backup.js';
import { recordTicketsDirectory } from '../storage/backup/tickets-directory.js';
import { deleteNotices } from '../storage/notices.js';
import type { Workspace } from '../storage/workspace.js';
import { getTicketCachePath } from './local/ticket-directory.js';
import type { Tracker } from './tracker.js';

type TrackerConfig = Pick<Config, 'settings' | 'values' | 'label' | 'trust' | 'ambient'>;

/** The settings that say where a tracker's tickets are. Their defaults would select other tickets with the same ids. */
const LOCATION_KEYS: Partial<Record<TrackerKind, string[]>> = {
  plan: ['plansDir'],
  jira: JIRA_HOST_KEYS,
};

export async function openLocalTracker(
  workspace: Workspace,
  { settings, label, trust, ambient }: TrackerConfig,
): Promise<Tracker & { close(id: string): Promise<void> }> {
  assertSettingsLoaded(trust, ['ticketsDir']);
  const { createLocalTracker } = await import('./local/index.js');
  const cacheFile = getTicketCachePath(workspace);
  if (recordTicketsDirectory(workspace, settings.ticketsDir)) syncBackup(workspace);
  return createLocalTracker({
    workspace,
    env: ambient,
    remote: settings.remote,
    pushRemote: settings.pushRemote,
    dir: resolve(workspace.root, settings.ticketsDir),
    cacheFile,
    label,
  });
}

/** Uses dynamic imports, so that only the module for `kind` is loaded. */
export async function openTracker(kind: TrackerKind, workspace: Workspace, config: TrackerConfig): Promise<Tracker> {
  const { settings, values, label } = config;
  assertSettingsLoaded(config.trust, LOCATION_KEYS[kind] ?? []);
  // Only the Jira tracker writes notices, so they would go stale once `settings.jira` is removed.
  if (!settings.jira) deleteNotices(workspace);
  switch (kind) {
    case 'plan':
      return (await import('./plan-tracker.js')).createPlanTracker({ workspace, settings });
    case 'local':
      return openLocalTracker(workspace, config);
    case 'stub':
      return (await import('./stub/index.js')).createStubTracker({ workspace, label, shipped: settings.shipped });
    case 'jira': {
      const [{ createJiraTracker }, { buildJiraOptions }] = await Promise.all([
        import('./jira/index.js'),
        import('./jira/configure.js'),
      ]);
      return createJiraTracker(buildJiraOptions(config, workspace.dir));
    }
    case 'linear':
      if (!values.LINEAR_API_KEY) {
        throw new ServiceError('auth', 'There is no Linear API key. Run `forman init`, or set LINEAR_API_KEY.');
      }
      return (await import('./linear/index.js')).createLinearTracker({
        apiKey: values.LINEAR_API_KEY,
        apiUrl: values.LINEAR_API_URL,
        teamKey: values.LINEAR_TEAM_KEY,
        reviewState: values.LINEAR_REVIEW_STATE,
        progressState: values.LINEAR_PROGRESS_STATE,
        shippedState: settings.shipped,
        user: values.LINEAR_USER,
        label,
      });
  }
}
