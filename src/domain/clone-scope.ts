/** Returns the random part of `host`, which identifies a clone without naming its machine. */
export const getCloneKey = (host: string): string => host.slice(host.lastIndexOf('-') + 1);

/** Returns the `repo` for runs of tickets that exist in one clone only, so that their workflow ids are its own. */
export const getCloneScope = ({ repo, host }: { repo: string; host: string }): string => `${repo}.${getCloneKey(host)}`;

/** Removes the clone's part from a run's or a plan's `repo`. */
export const getRepositoryKey = (repo: string): string => repo.split('.')[0] ?? '';
