import type { BlockerWorkSource } from '../../adapters/git/locate-blocker-work.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { loadBranchView } from '../runtime/branch-view.js';

export function createBlockerWorkSource(context: ActivityContext): BlockerWorkSource {
  const { git, worker, config, redact } = context;
  const loadBranches = (): ReturnType<typeof loadBranchView> => loadBranchView(context);
  return { git, workspace: worker.workspace, settings: config.settings, redact, loadBranches };
}
