import { z } from 'zod';
import { getErrorMessage, ServiceError, UserError } from '../../../domain/errors.js';
import { toSingleLine } from '../../../domain/text.js';
import { splitIntoBatches } from '../batches.js';
import { throwOnUnreadable, type UnreadableTicketHandler } from '../tracker.js';
import type { JiraApi } from './api.js';
import { hasStatus, isServiceError, JiraError } from './http.js';

const PAGE_SIZE = 100;

/** An issue that exists but was omitted because of the response size limit or a transient error. */
const issueErrorSchema = z.object({ id: z.string(), errorMessage: z.string().default('no reason given') });

/** Validates only the identifiers. The other fields are validated per issue. */
export const rawIssueSchema = z.looseObject({ id: z.string(), key: z.string().optional() });
type RawIssue = z.infer<typeof rawIssueSchema>;

/** Bulk fetch, which unlike search is strongly consistent. Deleted and inaccessible issues are omitted. */
export async function fetchIssues(
  api: JiraApi,
  idsOrKeys: string[],
  fields: string[],
  onUnreadable: UnreadableTicketHandler = throwOnUnreadable,
): Promise<RawIssue[]> {
  const uniqueIds = [...new Set(idsOrKeys)];
  const responseSchema = z.object({
    issues: z.array(rawIssueSchema).default([]),
    issueErrors: z.array(issueErrorSchema).default([]),
  });
  const fetchBatch = async (issueIdsOrKeys: string[]): Promise<RawIssue[]> => {
    const body = { issueIdsOrKeys, fields };
    const { issues, issueErrors } = await api.call('/issue/bulkfetch', { method: 'POST', body, responseSchema });
    if (issueErrors.length > 0 && issueErrors.length < issueIdsOrKeys.length)
      return [...issues, ...(await fetchBatch(issueErrors.map(({ id }) => id)))];
    for (const { id, errorMessage } of issueErrors)
      onUnreadable(
        id,
        new ServiceError('outage', `Jira could not return issue ${id}: ${toSingleLine(errorMessage, 600)}`),
      );
    return issues;
  };
  const results: RawIssue[] = [];
  for (const batch of splitIntoBatches(uniqueIds, PAGE_SIZE)) results.push(...(await fetchBatch(batch)));
  if (results.length < uniqueIds.length) await api.verifyCredentials();
  return results;
}

/** Maps `issues` with `parseIssue`. `outage` and `auth` errors are rethrown; others go to `onUnreadable`. */
export async function parseIssues<T>(
  issues: RawIssue[],
  parseIssue: (issue: unknown) => T | Promise<T>,
  onUnreadable: UnreadableTicketHandler = throwOnUnreadable,
): Promise<T[]> {
  const results: T[] = [];
  for (const issue of issues) {
    try {
      results.push(await parseIssue(issue));
    } catch (error) {
      if (isServiceError(error, 'outage') || isServiceError(error, 'auth')) throw error;
      const cause = toSingleLine(error instanceof z.ZodError ? z.prettifyError(error) : getErrorMessage(error));
      onUnreadable(issue.id, new ServiceError('refused', `${issue.key ?? issue.id} could not be read: ${cause}`));
    }
  }
  return results;
}

export interface SearchQuery {
  jql: string;
  fields: string[];
  /** Ids of recently written issues, for which the search must be strongly consistent. */
  reconcileIssues?: number[];
}

/** A `.catch` handler for requests that contain `jira.jql`: converts HTTP 400 to a `bad_filter` error. */
export function rethrowAsFilterError(error: unknown): never {
  if (!hasStatus(error, 400)) throw error;
  throw new UserError(
    'bad_filter',
    `${error.message.replace('Jira refused', 'Jira refused the filter')} Correct "jira.jql".`,
  );
}

export async function searchIssues<T>(api: JiraApi, query: SearchQuery, issue: z.ZodType<T>): Promise<T[]> {
  const responseSchema = z.object({
    issues: z.array(issue),
    nextPageToken: z.string().nullish(),
    isLast: z.boolean().optional(),
  });
  const results: T[] = [];
  const seenTokens = new Set<string>();
  for (let nextPageToken: string | undefined; ; ) {
    const page = await api.call('/search/jql', {
      method: 'POST',
      body: { ...query, maxResults: PAGE_SIZE, nextPageToken },
      responseSchema,
    });
    results.push(...page.issues);
    if (page.isLast || !page.nextPageToken) return results;
    if (seenTokens.has(page.nextPageToken))
      throw new JiraError('outage', "Jira's search returned the same page twice.", {});
    nextPageToken = page.nextPageToken;
    seenTokens.add(nextPageToken);
  }
}
