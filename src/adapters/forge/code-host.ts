import type { Diagnosis } from '../../domain/diagnosis.js';
import type { FailedCheck, PullRequestRef, PullRequestView } from '../../domain/run/pull-request.js';

export interface PullRequestDraft {
  head: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

/** The branch and commit that a run would push. */
export interface SamplePush {
  branch: string;
  commitMessage: string;
  /** The messages that a run tries if a regular expression refuses `commitMessage`. */
  rewordedMessages?: string[];
  authorEmail: string;
  committerEmail: string;
  /** True if forman's commits are signed. */
  isSigned: boolean;
}

/** Every method throws `ServiceError` when the service fails. No method retries; the caller retries durably. */
export interface CodeHost {
  /** Opens a pull request for `draft.head`, or updates the open one and keeps a person's edits. Idempotent. */
  publishPullRequest(draft: PullRequestDraft): Promise<PullRequestRef>;
  /** Updates the description of an open pull request. `draft` can make it a draft, but never the reverse. */
  updatePullRequest(number: number, content: Pick<PullRequestDraft, 'body' | 'draft'>): Promise<void>;
  /** Uses conditional requests, so an unchanged pull request costs no quota. */
  getPullRequest(number: number): Promise<PullRequestView>;
  /** Returns the excerpt of the output of `check` that explains the failure. */
  getFailureLog(check: FailedCheck): Promise<string>;
  /** Posts at most one comment per `idempotencyKey`, even if the first response was lost. */
  postComment(number: number, body: string, idempotencyKey: string): Promise<void>;
  /** Returns failures as diagnoses instead of throwing. */
  diagnose(): Promise<Diagnosis[]>;
  /** Reports the repository's rules that would reject `sample`. Writes nothing, and returns failures as diagnoses. */
  diagnosePushRules(sample: SamplePush): Promise<Diagnosis[]>;
}

/** A code host, or the `reason` why none is configured (no GitHub remote, no token). */
export type CodeHostAccess = { codeHost: CodeHost; token: string } | { codeHost: null; reason: string };
