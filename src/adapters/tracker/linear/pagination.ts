import { z } from 'zod';
import { ServiceError } from '../../../domain/errors.js';
import type { LinearApi, Operation, Variables } from './api.js';
import { isRefusal } from './errors.js';

export interface Page<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

export function createPageSchema<T>(nodeSchema: z.ZodType<T>): z.ZodType<Page<T>> {
  return z.object({
    nodes: z.array(nodeSchema),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });
}

/** A query that takes `$first` and `$after`. */
export interface PaginatedQuery<T> extends Operation<Page<T>> {
  pageSize: number;
}

/** Builds a query for a top-level connection, such as `issues`, filtered by `$filter`. */
export function buildRootQuery<T>(options: {
  name: string;
  field: string;
  filterType: string;
  selection: string;
  node: z.ZodType<T>;
  pageSize: number;
  archived?: boolean;
}): PaginatedQuery<T> {
  return {
    document: `query ${options.name}($filter: ${options.filterType}, $first: Int!, $after: String) {
      page: ${options.field}(filter: $filter, first: $first, after: $after, includeArchived: ${options.archived ?? false}) {
        nodes { ${options.selection} } ${PAGE_INFO}
      }
    }`,
    responseSchema: z.object({ page: createPageSchema(options.node) }).transform(({ page }) => page),
    pageSize: options.pageSize,
  };
}

/** Builds a query for a connection of the issue or team with id `$id`. */
export function buildNestedQuery<T>(options: {
  name: string;
  owner: 'issue' | 'team';
  field: string;
  selection: string;
  node: z.ZodType<T>;
}): PaginatedQuery<T> {
  return {
    document: `query ${options.name}($id: String!, $first: Int!, $after: String) {
      owner: ${options.owner}(id: $id) {
        page: ${options.field}(first: $first, after: $after) { nodes { ${options.selection} } ${PAGE_INFO} }
      }
    }`,
    responseSchema: z
      .object({ owner: z.object({ page: createPageSchema(options.node) }) })
      .transform(({ owner }) => owner.page),
    pageSize: 100,
  };
}

/** Fetches all pages. `firstPage` is a page that was already embedded in another response. */
export async function fetchAllPages<T>(
  api: LinearApi,
  query: PaginatedQuery<T>,
  variables: Variables,
  firstPage?: Page<T>,
): Promise<T[]> {
  const nodes = [...(firstPage?.nodes ?? [])];
  let { hasNextPage, endCursor } = firstPage?.pageInfo ?? { hasNextPage: true, endCursor: null };
  let first = query.pageSize;
  while (hasNextPage) {
    let page: Page<T>;
    try {
      page = await api(query, { ...variables, first, after: endCursor });
    } catch (error) {
      // Page sizes fit Linear's documented complexity costs. Halve the size in case those change.
      if (first === 1 || !isRefusal(error, 'complex')) throw error;
      first = Math.ceil(first / 2);
      continue;
    }
    if (page.pageInfo.hasNextPage && [null, endCursor].includes(page.pageInfo.endCursor)) {
      throw new ServiceError('outage', 'Linear returned hasNextPage without a new endCursor.');
    }
    nodes.push(...page.nodes);
    ({ hasNextPage, endCursor } = page.pageInfo);
  }
  return nodes;
}
