import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  buildSchema,
  type GraphQLSchema,
  getNamedType,
  isObjectType,
  Kind,
  type SelectionSetNode,
  valueFromASTUntyped,
} from 'graphql';

export const hasVendorSchema = Boolean(process.env.FORMAN_SCHEMAS);

const PAGINATION_ARGUMENTS = 'first: Int, after: String, includeArchived: Boolean';
const INPUT_TYPES = 'Issue IssueLabel IssueRelation Comment Project'.split(' ').map((name) => `${name}CreateInput`);
const CONNECTION_TYPES =
  'Attachment Issue IssueHistory IssueLabel IssueRelation Comment Team User Project WorkflowState'.split(' ');

// Covers only the adapter's operations. Filters and inputs are validated only with Linear's schema.
const MINIMAL_SCHEMA = `
  ${[...INPUT_TYPES, 'IssueUpdateInput', ...CONNECTION_TYPES.map((name) => `${name}Filter`)].map((name) => `scalar ${name}`).join('\n')}
  ${CONNECTION_TYPES.map((name) => `type ${name}Connection { nodes: [${name}!]! pageInfo: PageInfo! }`).join('\n')}
  type PageInfo { hasNextPage: Boolean! endCursor: String }
  type User { id: ID! name: String! email: String! }
  type Project { id: ID! name: String! }
  type WorkflowState { id: ID! name: String! type: String! position: Float! }
  type Team {
    id: ID! key: String! name: String! parent: Team states(${PAGINATION_ARGUMENTS}): WorkflowStateConnection!
    issueEstimationType: String! issueEstimationExtended: Boolean! issueEstimationAllowZero: Boolean!
  }
  type IssueLabel { id: ID! name: String! isGroup: Boolean! parent: IssueLabel team: Team }
  type IssueRelation { id: ID! type: String! issue: Issue! relatedIssue: Issue! }
  type Comment { id: ID! body: String! createdAt: String! issue: Issue }
  type Attachment { title: String! url: String! }
  type UploadFileHeader { key: String! value: String! }
  type UploadFile { uploadUrl: String! assetUrl: String! headers: [UploadFileHeader!]! }
  type UploadPayload { success: Boolean! uploadFile: UploadFile }
  type ActorBot { type: String! name: String }
  type IssueHistory { createdAt: String! toStateId: String botActor: ActorBot }
  type Issue {
    history(${PAGINATION_ARGUMENTS}): IssueHistoryConnection!
    attachments(${PAGINATION_ARGUMENTS}): AttachmentConnection! comments(${PAGINATION_ARGUMENTS}): CommentConnection!
    id: ID! identifier: String! title: String! description: String priority: Float! url: String! trashed: Boolean
    state: WorkflowState! team: Team! labels(${PAGINATION_ARGUMENTS}): IssueLabelConnection!
    relations(${PAGINATION_ARGUMENTS}): IssueRelationConnection! inverseRelations(${PAGINATION_ARGUMENTS}): IssueRelationConnection!
  }
  type Payload { success: Boolean! issue: Issue issueLabel: IssueLabel }
  type Query {
    viewer: User! issue(id: String!): Issue! team(id: String!): Team!
    issues(filter: IssueFilter, ${PAGINATION_ARGUMENTS}): IssueConnection!
    issueLabels(filter: IssueLabelFilter, ${PAGINATION_ARGUMENTS}): IssueLabelConnection!
    comments(filter: CommentFilter, ${PAGINATION_ARGUMENTS}): CommentConnection!
    teams(filter: TeamFilter, ${PAGINATION_ARGUMENTS}): TeamConnection!
    users(filter: UserFilter, ${PAGINATION_ARGUMENTS}): UserConnection!
    projects(filter: ProjectFilter, ${PAGINATION_ARGUMENTS}): ProjectConnection!
  }
  type Mutation {
    issueCreate(input: IssueCreateInput!): Payload!
    issueUpdate(id: String!, input: IssueUpdateInput!): Payload!
    projectCreate(input: ProjectCreateInput!): Payload!
    issueLabelCreate(input: IssueLabelCreateInput!): Payload!
    issueRelationCreate(input: IssueRelationCreateInput!): Payload!
    issueRelationDelete(id: String!): Payload!
    commentCreate(input: CommentCreateInput!): Payload!
    fileUpload(contentType: String!, filename: String!, size: Int!): UploadPayload!
    attachmentLinkURL(issueId: String!, url: String!, title: String): Payload!
  }`;

let cachedSchema: GraphQLSchema | undefined;

/** Returns Linear's schema from the directory FORMAN_SCHEMAS, or `MINIMAL_SCHEMA` if that is unset. */
export function getLinearSchema(): GraphQLSchema {
  const schemaDirectory = process.env.FORMAN_SCHEMAS;
  cachedSchema ??= buildSchema(
    schemaDirectory ? readFileSync(join(schemaDirectory, 'linear-schema.graphql'), 'utf8') : MINIMAL_SCHEMA,
  );
  return cachedSchema;
}

/**
 * Linear's complexity formula: 0.1 per scalar, 1 per object, and a connection multiplied by its `first` argument.
 * `pageInfo` is included, so the result is an upper bound.
 */
export function computeComplexity(
  selections: SelectionSetNode,
  parent: unknown,
  variables: Record<string, unknown>,
): number {
  let points = 0;
  for (const selection of selections.selections) {
    if (selection.kind !== Kind.FIELD) throw new Error('computeComplexity does not support fragments.');
    const field = isObjectType(parent) ? parent.getFields()[selection.name.value] : undefined;
    if (!field || !selection.selectionSet) {
      points += 0.1;
      continue;
    }
    const type = getNamedType(field.type);
    const childPoints = computeComplexity(selection.selectionSet, type, variables);
    const first = selection.arguments?.find(({ name }) => name.value === 'first');
    const rowCount = Number((first && valueFromASTUntyped(first.value, variables)) ?? 50);
    points += type.name.endsWith('Connection') ? rowCount * childPoints : 1 + childPoints;
  }
  return points;
}
