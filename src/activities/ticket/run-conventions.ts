import { type RepositoryConventions, readConventions } from '../../adapters/git/conventions.js';
import { getRunHead, type RunRefs } from '../../adapters/git/refs.js';
import type { ActivityContext } from '../runtime/activity-context.js';

/** Returns the conventions of the run's base as last fetched, which no agent can change. */
export function readRunConventions({ git }: ActivityContext, refs: RunRefs): Promise<RepositoryConventions> {
  return readConventions(git, refs.privateRefs.get('base') ?? refs.privateRefs.get('start') ?? getRunHead(refs));
}
