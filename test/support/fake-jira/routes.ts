import { runJql } from './jql.js';
import { type Attachment, extractAdfText, type Issue, JiraApiError, OWNER, type Site, STATUSES } from './site.js';

export interface RouteRequest {
  params: string[];
  query: URLSearchParams;
  body: ReturnType<typeof JSON.parse>;
}

/** A handler's result for a file that the media host serves. */
export class MediaRedirect {
  constructor(readonly path: string) {}
}

const PROJECTS = ['ACME', 'OPS'];

function enforceContentLimit<T>(document: T) {
  if (JSON.stringify(document ?? null).length > 32_767) throw new JiraApiError(400, 'CONTENT_LIMIT_EXCEEDED');
  return document;
}

/** Returns handlers keyed by method and OpenAPI path template. Each handler returns the response body. */
export function createRoutes(site: Site): Record<string, (request: RouteRequest) => unknown> {
  const { issues, links, log, rules, getIssue } = site;
  const listTransitions = ({ status }: Issue) =>
    STATUSES.filter(({ name }) => name !== status && !rules.unreachable.includes(name)).map(
      ({ transition, ...to }) => ({ id: `${to.id}1`, name: transition, to }),
    );

  return {
    'GET /myself': () => ({ ...OWNER, locale: rules.locale }),
    'POST /search/jql': ({ body }) => {
      const reconciledIds: number[] = body.reconcileIssues ?? [];
      if (reconciledIds.length > 50) throw new JiraApiError(400, 'At most 50 issues can be reconciled.');
      const getIndexedIssue = (candidate: Issue) =>
        reconciledIds.includes(Number(candidate.id))
          ? candidate
          : (rules.index?.find(({ id }) => id === candidate.id) ?? []);
      const matches = runJql(body.jql, rules.index ? issues.flatMap(getIndexedIssue) : issues);
      const startIndex = Number(body.nextPageToken?.replace('from-', '') ?? 0);
      const endIndex = startIndex + Math.min(body.maxResults ?? 50, rules.pageSize);
      const page = matches.slice(startIndex, endIndex).map((candidate) => site.serializeIssue(candidate, body.fields));
      return {
        issues: page,
        isLast: endIndex >= matches.length,
        ...(endIndex < matches.length && { nextPageToken: `from-${endIndex}` }),
      };
    },
    'POST /search/approximate-count': ({ body }) => ({ count: runJql(body.jql, rules.index ?? issues).length }),
    'POST /issue/bulkfetch': ({ body }) => {
      if (body.issueIdsOrKeys.length > 100) throw new JiraApiError(400, 'At most 100 issues can be fetched.');
      const matchedIssues: Issue[] = body.issueIdsOrKeys.flatMap((name: string) => site.findIssue(name) ?? []);
      matchedIssues.sort((a, b) => Number(a.id) - Number(b.id));
      const returnedIssues = matchedIssues.filter(({ id }) => !rules.failing.includes(id)).slice(0, rules.bulkSize);
      return {
        issues: returnedIssues.map((candidate) => site.serializeIssue(candidate, body.fields)),
        issueErrors: matchedIssues
          .filter((candidate) => !returnedIssues.includes(candidate))
          .map(({ id }) => ({ id, errorMessage: 'The payload is too large.' })),
      };
    },
    'POST /issue': ({ body: { fields } }) => {
      const { project, issuetype, summary, description = null, labels, priority = { name: 'Medium' } } = fields;
      if (!PROJECTS.includes(project.key)) throw new JiraApiError(400, 'valid project is required', 'project');
      if (issuetype.name !== 'Task') throw new JiraApiError(400, 'Specify a valid issue type', 'issuetype');
      if (summary.length > 255 || summary.includes('\n'))
        throw new JiraApiError(400, 'The summary is invalid.', 'summary');
      if (/\s/.test(labels.join(''))) throw new JiraApiError(400, 'A label cannot contain spaces.', 'labels');
      if (!rules.priorities.includes(priority.name))
        throw new JiraApiError(400, 'Specify a valid priority', 'priority');
      const { id, key } = site.addIssue(
        { summary, description: enforceContentLimit(description), labels, priority: priority.name },
        project.key,
      );
      log.push(`${key} created`);
      return { id, key };
    },
    'GET /issue/{issueIdOrKey}': ({ params, query }) => {
      const issue = getIssue(params[0]);
      const properties = Object.entries(issue.properties).filter(([key]) => key === query.get('properties'));
      return {
        ...site.serializeIssue(issue, query.get('fields')?.split(',')),
        properties: Object.fromEntries(properties),
      };
    },
    'PUT /issue/{issueIdOrKey}/properties/{propertyKey}': ({ params, body }) => {
      getIssue(params[0]).properties[params[1]] = enforceContentLimit(body);
    },
    'GET /issue/{issueIdOrKey}/comment': ({ params, query }) => {
      const { comments } = getIssue(params[0]);
      const startAt = Number(query.get('startAt'));
      const page = comments.slice(startAt, startAt + rules.pageSize).map(({ properties: _, ...comment }) => comment);
      return { comments: page, startAt, total: comments.length };
    },
    'POST /issue/{issueIdOrKey}/comment': ({ params, body }) => {
      const comment = site.addComment(params[0], enforceContentLimit(body.body), { properties: body.properties });
      log.push(`${getIssue(params[0]).key} comment ${extractAdfText(body.body)}`);
      return comment;
    },
    'POST /comment/list': ({ body, query }) => ({
      values: issues
        .flatMap(({ comments }) => comments.filter(({ id }) => body.ids.includes(Number(id))))
        .map(({ properties, ...comment }) => ({
          ...comment,
          ...(query.get('expand') === 'properties' && { properties }),
        })),
    }),
    'GET /issue/{issueIdOrKey}/transitions': ({ params }) => ({ transitions: listTransitions(getIssue(params[0])) }),
    'POST /issue/{issueIdOrKey}/transitions': ({ params, body }) => {
      const issue = getIssue(params[0]);
      const transition = listTransitions(issue).find(({ id }) => id === body.transition.id);
      if (!transition) throw new JiraApiError(400, 'That transition is not valid for this issue.');
      issue.status = transition.to.name;
      log.push(`${issue.key} moved to ${issue.status}`);
    },
    'POST /issue/{issueIdOrKey}/remotelink': ({ params, body }) => {
      const { key, remoteLinks } = getIssue(params[0]);
      if (!remoteLinks.has(body.globalId)) log.push(`${key} linked`);
      remoteLinks.set(body.globalId ?? `unnamed-${remoteLinks.size}`, body.object);
      return { id: remoteLinks.size };
    },
    'GET /attachment/content/{id}': ({ params }) => {
      if (!site.findAttachment(params[0]))
        throw new JiraApiError(404, `The attachment with id '${params[0]}' does not exist`);
      return new MediaRedirect(`/file/${params[0]}/binary?token=signed`);
    },
    'POST /issue/{issueIdOrKey}/attachments': ({ params, body: files }) =>
      files.map(({ filename, bytes }: Attachment) => {
        if (bytes.length > rules.maxAttachmentBytes) throw new JiraApiError(413, 'The file exceeds the maximum size.');
        return { id: site.addAttachment(params[0], filename, bytes).id, filename, size: bytes.length };
      }),
    'POST /issueLink': ({ body }) => {
      const [type, inward, outward] = [body.type.name, getIssue(body.inwardIssue.id), getIssue(body.outwardIssue.id)];
      if (!links.some((link) => link.type === type && link.inward === inward && link.outward === outward))
        site.addLink(type, inward, outward);
    },
    'DELETE /issueLink/{linkId}': ({ params }) => {
      const index = links.findIndex(({ id }) => id === params[0]);
      if (index < 0) throw new JiraApiError(404, `No issue link with id '${params[0]}' exists.`);
      links.splice(index, 1);
    },
    'GET /project/search': ({ query }) => ({
      values: PROJECTS.slice(0, Number(query.get('maxResults'))).map((key) => ({ key, name: `Project ${key}` })),
      isLast: PROJECTS.length <= Number(query.get('maxResults')),
    }),
    'GET /project/{projectIdOrKey}/statuses': ({ params }) => {
      if (!PROJECTS.includes(params[0]))
        throw new JiraApiError(404, `No project could be found with key '${params[0]}'.`);
      return [{ id: '1', name: 'Task', statuses: STATUSES }];
    },
  };
}
