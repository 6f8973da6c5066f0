/** Allows only Atlassian hosts, because untrusted repository settings select the host that receives the token. */
export const JIRA_SITE_PATTERN = /^[a-z0-9][a-z0-9-]*\.(atlassian\.net|jira\.com)$/;

/** Returns the host of `address`, which may be a full URL, such as that of a board. */
export const extractJiraHost = (address: string): string =>
  address
    .trim()
    .toLowerCase()
    .replace(/^https:\/\/([^/]*).*$/, '$1');
