import { randomUUID } from 'node:crypto';
import { defaultFieldResolver, GraphQLError, type GraphQLFieldResolver, getNamedType } from 'graphql';
import type { FakeTeam } from './entities.js';
import type { Workspace } from './workspace.js';

type Row = Record<string, unknown>;

export function createInputError(message: string, userPresentableMessage = message): GraphQLError {
  return new GraphQLError(message, {
    extensions: { code: 'INPUT_ERROR', type: 'invalid input', userError: true, userPresentableMessage },
  });
}

function requireEntity<T>(row: T | undefined, entity: string): T {
  if (!row) throw createInputError(`Entity not found: ${entity}`, `Could not find referenced ${entity}.`);
  return row;
}

const getById = <T extends { id: string }>(rows: T[], id: string, entity: string): T =>
  requireEntity(
    rows.find((row) => row.id === id),
    entity,
  );

function matchesFilter(value: unknown, filter: Row): boolean {
  return Object.entries(filter).every(([key, operand]) => {
    if (key === 'eq') return value === operand;
    if (key === 'eqIgnoreCase') return String(value).toLowerCase() === String(operand).toLowerCase();
    if (key === 'in') return (operand as unknown[]).includes(value);
    if (key === 'nin') return !(operand as unknown[]).includes(value);
    if (key === 'gt') return Date.parse(String(value)) > Date.parse(String(operand));
    if (key === 'or') return (operand as Row[]).some((item) => matchesFilter(value, item));
    if (key === 'some') return (value as unknown[]).some((item) => matchesFilter(item, operand as Row));
    if (value === null) return false;
    if (typeof value !== 'object' || !(key in value)) throw new Error(`The fake Linear cannot filter by ${key}.`);
    return matchesFilter((value as Row)[key], operand as Row);
  });
}

/** Resolves an array as a filtered, paginated connection if the field's type is a connection. */
export const resolveField: GraphQLFieldResolver<unknown, unknown> = (source, args, context, info) => {
  const value = defaultFieldResolver(source, args, context, info);
  if (!getNamedType(info.returnType).name.endsWith('Connection')) return value;
  const { filter, first = 50, after, includeArchived } = args;
  if (first < 1 || first > 250) throw createInputError('Argument Validation Error', 'first must be between 1 and 250.');
  const rows = (value as Row[]).filter(
    (row) => (includeArchived || !row.archivedAt) && matchesFilter(row, filter ?? {}),
  );
  const start = after ? rows.findIndex((row) => row.id === after) + 1 : 0;
  const nodes = rows.slice(start, start + first);
  return { nodes, pageInfo: { hasNextPage: start + first < rows.length, endCursor: nodes.at(-1)?.id ?? null } };
};

interface IssueInput {
  id?: string;
  teamId: string;
  title: string;
  description?: string;
  priority?: number;
  estimate?: number | null;
  stateId?: string;
  assigneeId?: string;
  projectId?: string;
  labelIds?: string[];
}

export function createRootResolver(workspace: Workspace): object {
  const { viewer, users, teams, labels, projects, issues, comments } = workspace;
  const getIssue = (id: string) => requireEntity(workspace.findIssue(id), 'Issue');
  const success = true;
  const usedIds = new Set<string>();

  function reserveId(entity: string, id: string = randomUUID()): string {
    if (!/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(id)) {
      throw createInputError('Argument Validation Error', 'id must be a UUID.');
    }
    if (usedIds.has(id))
      throw createInputError(`conflict on insert of ${entity}`, `Entity ${entity} with id ${id} already exists.`);
    usedIds.add(id);
    return id;
  }

  const getVisibleLabels = (team: FakeTeam) => labels.filter((label) => [null, team, team.parent].includes(label.team));

  function resolveLabels(team: FakeTeam, ids: string[]) {
    const selectedLabels = ids.map((id) => getById(getVisibleLabels(team), id, 'IssueLabel'));
    if (selectedLabels.some(({ isGroup }) => isGroup)) throw createInputError('labelIds contains a group');
    const groups = selectedLabels.flatMap(({ parent }) => parent ?? []);
    if (new Set(groups).size < groups.length) throw createInputError('labelIds not exclusive child labels');
    return selectedLabels;
  }

  return {
    viewer,
    users,
    teams,
    projects,
    issues,
    comments,
    issueLabels: labels,
    issue({ id }: { id: string }) {
      const issue = getIssue(id);
      return {
        ...issue,
        attachments: issue.attachments.map((attachment) => ({ id: attachment.url, ...attachment })),
        comments: comments.filter((comment) => comment.issue === issue),
      };
    },
    team: ({ id }: { id: string }) => getById(teams, id, 'Team'),

    issueCreate({ input }: { input: IssueInput }) {
      const team = getById(teams, input.teamId, 'Team');
      const selectedLabels = resolveLabels(team, input.labelIds ?? []);
      const created = workspace.addIssue({
        team,
        title: input.title,
        // Linear rewrites Markdown when it saves.
        description: input.description?.replace(/^- /gm, '* ') ?? null,
        priority: input.priority ?? 0,
        estimate: input.estimate ?? null,
        state: (input.stateId ? getById(team.states, input.stateId, 'WorkflowState') : team.states[0])?.name,
        assignee: input.assigneeId ? getById(users, input.assigneeId, 'User') : null,
        project: input.projectId ? getById(projects, input.projectId, 'Project') : null,
        id: reserveId('Issue', input.id),
      });
      created.labels = selectedLabels;
      return { success, issue: created };
    },
    issueUpdate({ id, input }: { id: string; input: { stateId?: string; title?: string; description?: string } }) {
      const updated = getIssue(id);
      if (!input.stateId) return { success, issue: Object.assign(updated, input) };
      workspace.setState(id, getById(updated.team.states, input.stateId, 'WorkflowState').name);
      workspace.stateChanges.push([updated.identifier, updated.state.name]);
      return { success, issue: updated };
    },
    projectCreate({ input }: { input: { id?: string; name: string; teamIds: string[] } }) {
      reserveId('Project', input.id);
      workspace.addProject(
        input.name,
        input.teamIds.map((id) => getById(teams, id, 'Team')),
      );
      return { success };
    },
    issueLabelCreate({ input }: { input: { name: string; teamId: string } }) {
      const team = getById(teams, input.teamId, 'Team');
      if (getVisibleLabels(team).some(({ name }) => name.toLowerCase() === input.name.toLowerCase())) {
        throw createInputError('duplicate label name', `Label "${input.name}" already exists.`);
      }
      return { success, issueLabel: workspace.addLabel(input.name, { team }) };
    },
    issueRelationCreate({ input }: { input: { id?: string; issueId: string; relatedIssueId: string; type: string } }) {
      const [from, to] = [getIssue(input.issueId), getIssue(input.relatedIssueId)];
      workspace.addRelation(from.id, to.id, input.type, reserveId('IssueRelation', input.id));
      return { success };
    },
    issueRelationDelete({ id }: { id: string }) {
      const relation = getById(
        issues.flatMap(({ relations }) => relations),
        id,
        'IssueRelation',
      );
      for (const list of [relation.issue.relations, relation.relatedIssue.inverseRelations])
        list.splice(list.indexOf(relation), 1);
      return { success };
    },
    commentCreate({ input }: { input: { id?: string; issueId: string; body: string } }) {
      if (input.body.length > 30_000) throw createInputError('Argument Validation Error', 'body is too long.');
      workspace.addComment(getIssue(input.issueId).id, input.body, { id: reserveId('Comment', input.id) });
      return { success };
    },
    attachmentLinkURL({ issueId, url, title }: { issueId: string; url: string; title: string }) {
      const target = getIssue(issueId);
      if (target.attachments.some((item) => item.url === url)) {
        const explanation = `This URL has already been linked with ${target.identifier}.`;
        throw createInputError('Unable to create issue attachment', explanation);
      }
      target.attachments.push({ url, title });
      return { success };
    },
  };
}
