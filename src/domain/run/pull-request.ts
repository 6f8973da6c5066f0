export interface PullRequestRef {
  number: number;
  url: string;
}

/** A change request on a pull request from a user with write permission. */
export interface PullRequestFeedback {
  /** Stable and unique; used for deduplication. */
  id: string;
  author: string;
  body: string;
  /** The inline comments of the same review. */
  inline: { path: string; line: number | null; body: string }[];
}

export interface FailedCheck {
  /** Stable for one run of one check. */
  id: string;
  name: string;
  url: string | null;
}

/** The state of a pull request, as polled by the dispatcher. */
export interface PullRequestView {
  state: 'open' | 'merged' | 'closed';
  head: string;
  base: string;
  /** Null until the pull request is merged. */
  mergeCommit: string | null;
  /** Null while the code host is computing mergeability. */
  conflicted: boolean | null;
  /** The failed checks of `head`. */
  failedChecks: FailedCheck[];
  /** Oldest first. Excludes comments from bots, from forman and from users without write permission. */
  feedback: PullRequestFeedback[];
}
