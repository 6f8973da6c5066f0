import type { AdfNode } from '../../../src/adapters/tracker/jira/adf/node.js';

export const OWNER = { accountId: 'account-owner', displayName: 'Owner' };
export const COLLEAGUE = { accountId: 'account-colleague', displayName: 'Colleague' };

export const STATUSES = [
  ['To Do', 'new', 'Reopen'],
  ['In Progress', 'indeterminate', 'Start work'],
  ['In Review', 'indeterminate', 'Ask for review'],
  ['Blocked', 'indeterminate', 'Block'],
  ['Done', 'done', 'Finish'],
  ["Won't Do", 'done', 'Drop'],
].map(([name, key, transition], index) => ({ id: String(index + 1), name, statusCategory: { key }, transition }));

export interface Comment {
  id: string;
  author: typeof OWNER;
  body: AdfNode;
  created: string;
  properties: { key: string; value: { internal?: boolean } }[];
  visibility?: object;
}

export interface Attachment {
  id: string;
  filename: string;
  bytes: Buffer;
}

export interface Issue {
  id: string;
  key: string;
  summary: string;
  description: AdfNode | null;
  status: string;
  priority: string;
  labels: string[];
  /** Any other field, such as a custom one. */
  extraFields: Record<string, unknown>;
  comments: Comment[];
  attachments: Attachment[];
  remoteLinks: Map<string, { url: string }>;
  properties: Record<string, unknown>;
  /** True if the user lacks permission to browse the issue. */
  hidden: boolean;
}

export class JiraApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly field?: string,
  ) {
    super(message);
  }
}

export const createAdfDocument = (text: string) => ({
  type: 'doc',
  version: 1,
  content: [{ type: 'paragraph', content: [{ type: 'text', text }] }],
});
export const extractAdfText = (node: AdfNode): string =>
  node.text ?? node.content?.map(extractAdfText).join(node.type === 'doc' ? '\n\n' : '') ?? '';
export const findStatus = (name: string) => STATUSES.find((status) => status.name === name);

/** The maximum number of comments embedded in an issue response. */
const EMBEDDED_COMMENT_COUNT = 20;

/** Creates the data of one Jira site, with methods that simulate user actions. */
export function createSite() {
  const issues: Issue[] = [];
  const links: { id: string; type: string; inward: Issue; outward: Issue }[] = [];
  /** Every write through the API that had an effect, in order. */
  const log: string[] = [];
  const rules = {
    /** The language of the account: `en_US` or `de_DE`. */
    locale: 'en_US',
    priorities: ['Highest', 'High', 'Medium', 'Low', 'Lowest'],
    /** Statuses that no transition leads to. */
    unreachable: [] as string[],
    /** If set, searches use this stale snapshot instead of `issues`. */
    index: undefined as Issue[] | undefined,
    pageSize: 100,
    maxAttachmentBytes: 10 * 1024 * 1024,
    /** The maximum number of issues in a bulk fetch response. The rest are listed as errors. */
    bulkSize: 100,
    /** Ids of issues that a bulk fetch always lists as errors. */
    failing: [] as string[],
  };
  let attachmentCount = 0;
  let [issueCount, commentCount, linkCount, lastCommentTime] = [0, 0, 0, 0];

  const findIssue = (name: string) =>
    issues.find(({ id, key, hidden }) => !hidden && (id === name || key === name.toUpperCase()));
  function getIssue(name: string) {
    const issue = findIssue(name);
    if (!issue) throw new JiraApiError(404, 'Issue does not exist or you do not have permission to see it.');
    return issue;
  }
  const addLink = (type: string, inward: Issue, outward: Issue) =>
    links.push({ id: String(++linkCount), type, inward, outward });
  const serializeLinkedIssue = ({ id, key, status, hidden }: Issue) => ({
    id,
    key,
    ...(!hidden && { fields: { status: findStatus(status) } }),
  });

  return {
    issues,
    links,
    log,
    rules,
    findIssue,
    getIssue,
    addIssue(fields: Partial<Issue> = {}, project = 'ACME') {
      const identity = {
        id: String(10_000 + ++issueCount),
        key: `${project}-${issueCount}`,
        summary: `Issue ${issueCount}`,
      };
      const defaults = {
        description: null,
        extraFields: {},
        comments: [],
        attachments: [],
        remoteLinks: new Map(),
        properties: {},
        hidden: false,
      };
      const issue: Issue = {
        ...identity,
        ...defaults,
        status: 'To Do',
        priority: 'Medium',
        labels: ['forman'],
        ...fields,
      };
      issues.push(issue);
      return issue;
    },
    addComment(name: string, body: string | AdfNode, overrides: Partial<Comment> = {}) {
      lastCommentTime = Math.max(lastCommentTime + 1, Date.now());
      const created = new Date(lastCommentTime).toISOString().replace('Z', '+0000');
      const comment = { id: String(++commentCount), author: OWNER, created, properties: [], ...overrides };
      getIssue(name).comments.push({ ...comment, body: typeof body === 'string' ? createAdfDocument(body) : body });
      return comment;
    },
    addAttachment(name: string, filename: string, bytes: Buffer) {
      const attachment = { id: String(20_000 + ++attachmentCount), filename, bytes };
      getIssue(name).attachments.push(attachment);
      return attachment;
    },
    findAttachment: (id: string) => issues.flatMap(({ attachments }) => attachments).find((item) => item.id === id),
    addLink,
    addBlockingLink: (inward: Issue, outward: Issue) => addLink('Blocks', inward, outward),
    getComments: (name: string) => getIssue(name).comments.map(({ body }) => extractAdfText(body)),
    /** Returns the comments that the customer portal of Jira Service Management would show. */
    getPublicComments: (name: string) =>
      getIssue(name)
        .comments.filter(
          ({ properties }) => !properties.some(({ key, value }) => key === 'sd.public.comment' && value.internal),
        )
        .map(({ body }) => extractAdfText(body)),
    /** Searches return the current state, ignoring later changes, until `refreshSearchIndex` is called. */
    freezeSearchIndex: () => Object.assign(rules, { index: issues.map((storedIssue) => ({ ...storedIssue })) }),
    refreshSearchIndex: () => Object.assign(rules, { index: undefined }),
    /** Returns the API representation of `source`, with only the fields in `fieldNames`. */
    serializeIssue(source: Issue, fieldNames: string[] = []) {
      const comments = source.comments.slice(-EMBEDDED_COMMENT_COUNT).map(({ properties: _, ...comment }) => comment);
      const allFields = {
        summary: source.summary,
        description: source.description,
        status: findStatus(source.status),
        priority: { name: source.priority },
        labels: source.labels,
        attachment: source.attachments.map(({ id, filename, bytes }) => ({ id, filename, size: bytes.length })),
        comment: { comments, startAt: source.comments.length - comments.length, total: source.comments.length },
        issuelinks: links.flatMap(({ id, type: name, inward, outward }): object[] => {
          if (outward.id === source.id) return [{ id, type: { name }, inwardIssue: serializeLinkedIssue(inward) }];
          return inward.id === source.id ? [{ id, type: { name }, outwardIssue: serializeLinkedIssue(outward) }] : [];
        }),
        ...source.extraFields,
      };
      const fields = Object.fromEntries(Object.entries(allFields).filter(([name]) => fieldNames.includes(name)));
      return { id: source.id, ...(fieldNames.length > 0 && { key: source.key, fields }) };
    },
  };
}

export type Site = ReturnType<typeof createSite>;
