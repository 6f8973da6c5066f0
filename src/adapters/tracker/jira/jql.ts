/** Removes the `ORDER BY` clause from `jql`, ignoring those keywords inside string literals. */
export function stripOrderBy(jql: string): string {
  return jql.replace(/("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\border\s+by\b[\s\S]*/gi, '$1').trim();
}

/** String literals and negated clauses are matched first, so that project keys inside them are skipped. */
const PROJECT_CLAUSE =
  /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\bnot[\s(]+project\b|\bproject\s*(?:=|in\s*\()\s*(["']?)([a-z]\w*)\1(?![\w-]|\s*[,(])/gi;

/** Returns the project key in `jql`, if there is exactly one. */
export function parseProjectKey(jql: string): string | undefined {
  const keys = new Set([...jql.matchAll(PROJECT_CLAUSE)].flatMap((match) => match[2]?.toUpperCase() ?? []));
  return keys.size === 1 ? [...keys][0] : undefined;
}

export const getIssueProjectKey = (key: string): string => key.replace(/-\d+$/, '');
