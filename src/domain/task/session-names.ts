const RETRY_SUFFIX = '.retry';

/** The name under which the second attempt of `session` has its journal and its worktree. */
export const getRetrySessionName = (session: string): string => `${session}${RETRY_SUFFIX}`;

/** Returns the name of the first attempt, given the name of either attempt. */
export const getFirstSessionName = (session: string): string =>
  session.endsWith(RETRY_SUFFIX) ? session.slice(0, -RETRY_SUFFIX.length) : session;

/** The name of the session that an attempt has after `failoverCount` changes of its agent. */
export const getFailoverSessionName = (attemptName: string, failoverCount: number): string =>
  failoverCount === 0 ? attemptName : `${attemptName}.failover${failoverCount}`;
