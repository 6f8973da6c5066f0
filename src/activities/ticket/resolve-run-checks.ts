import { getRunHead, type RunRefs } from '../../adapters/git/refs.js';
import { resolveBranchChecks } from '../../adapters/git/resolve-commands.js';
import type { ActivityContext } from '../runtime/activity-context.js';

/** Returns the checks to name in a prompt. The run's start commit stands in for the base, which needs no fetch. */
export function resolveRunChecks({ git, config }: ActivityContext, refs: RunRefs): Promise<string[]> {
  const head = getRunHead(refs);
  return resolveBranchChecks(git, config.settings, refs.privateRefs.get('start') ?? head, head, config.ambient);
}
