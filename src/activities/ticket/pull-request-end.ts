import { detectPullRequestEnd } from '../../domain/run/external-events.js';
import type { PullRequestEnded } from '../../domain/run/step-results.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { RefreshInput } from '../types.js';

/**
 * Detects that the run's pull request was merged or closed since the last poll, as it may have been while the engine was
 * stopped. The run would otherwise offer it for review again, or pay for a round that cannot be published.
 */
export async function findPullRequestEnd(
  { worker, git, config }: ActivityContext,
  { run, pullRequest, parents }: RefreshInput,
): Promise<PullRequestEnded | null> {
  if (!pullRequest || !('number' in pullRequest)) return null;
  // A refresh does not need the code host, so its failure is left to the poll and to the publication to report.
  const view = await worker
    .getCodeHostAccess(git, config, run)
    .then(({ codeHost }) => codeHost?.getPullRequest(pullRequest.number))
    .catch(() => undefined);
  const event = view && detectPullRequestEnd({ pullRequest }, view, parents.length > 0);
  return event ? { kind: 'pullRequestEnded', event } : null;
}
