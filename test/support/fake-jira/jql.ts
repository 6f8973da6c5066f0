import { findStatus, type Issue, JiraApiError } from './site.js';

const FIELD_READERS: Record<string, (issue: Issue) => string[]> = {
  id: ({ id }) => [id],
  project: ({ key }) => [key.split('-')[0]],
  labels: ({ labels }) => labels,
  statuscategory: ({ status }) => [findStatus(status)?.statusCategory.key ?? ''],
};

/** Evaluates `jql`. Supports `=` and `!=` clauses joined by AND, in ascending or descending rank order. */
export function runJql(jql: string, issues: Issue[]) {
  const [condition, order = ''] = jql.split(/\s*order by\s*/i);
  if (!condition) throw new JiraApiError(400, 'Unbounded JQL queries are not allowed here.');
  const clauses = condition
    .replace(/[()"]/g, '')
    .split(/\s+and\s+/i)
    .map((clause) => {
      const [, field, operator, value] = /^(\w+)\s*(!?=)\s*(\S+)$/.exec(clause) ?? [];
      if (!field) throw new JiraApiError(400, `Error in the JQL Query: cannot read '${clause}'.`);
      const readField = FIELD_READERS[field.toLowerCase()];
      if (!readField)
        throw new JiraApiError(400, `Field '${field}' does not exist or you do not have permission to view it.`);
      return (issue: Issue) =>
        readField(issue).some((fieldValue) => fieldValue.toLowerCase() === value.toLowerCase()) === (operator === '=');
    });
  const matches = issues.filter((issue) => !issue.hidden && clauses.every((predicate) => predicate(issue)));
  return /desc/i.test(order) ? matches.reverse() : matches;
}
