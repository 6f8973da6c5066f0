import { z } from 'zod';
import { UserError } from '../../../domain/errors.js';
import type { LinearApi } from './api.js';
import { buildRootQuery, fetchAllPages } from './pagination.js';

const USER_FIELDS = 'id name email';
const userSchema = z.object({ id: z.string(), name: z.string(), email: z.string() });
export type User = z.infer<typeof userSchema>;

const VIEWER_QUERY = {
  document: `query Viewer { viewer { ${USER_FIELDS} } }`,
  responseSchema: z.object({ viewer: userSchema }),
};
const USERS_QUERY = buildRootQuery({
  name: 'Users',
  field: 'users',
  filterType: 'UserFilter',
  selection: USER_FIELDS,
  node: userSchema,
  pageSize: 50,
});

export async function fetchApiKeyOwner(api: LinearApi): Promise<User> {
  return (await api(VIEWER_QUERY)).viewer;
}

/** Matches `name` against email address, full name and display name. */
export async function fetchUserByName(api: LinearApi, name: string): Promise<User> {
  const or = ['email', 'name', 'displayName'].map((field) => ({ [field]: { eqIgnoreCase: name } }));
  const matches = await fetchAllPages(api, USERS_QUERY, { filter: { or } });
  if (matches[0] && matches.length === 1) return matches[0];
  const matchDescription =
    matches.length > 0 ? matches.map(({ email }) => email).join(' and ') : 'no user in this workspace';
  throw new UserError(
    'linear_user',
    `LINEAR_USER "${name}" matches ${matchDescription}. Set it to one member's email address, or unset it to act as the key's owner.`,
  );
}
