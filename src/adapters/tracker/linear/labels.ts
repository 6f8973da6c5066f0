import { z } from 'zod';
import { getErrorMessage, ServiceError } from '../../../domain/errors.js';
import { dedupeNames } from '../field-parsing.js';
import type { LinearApi } from './api.js';
import { isRefusal } from './errors.js';
import { buildCreateMutation } from './mutation.js';
import { buildRootQuery, fetchAllPages } from './pagination.js';
import type { Team } from './teams.js';

const LABEL_FIELDS = 'id name isGroup parent { id } team { id }';
const referenceSchema = z.object({ id: z.string() }).nullable();
const labelSchema = z.object({
  id: z.string(),
  name: z.string(),
  isGroup: z.boolean(),
  parent: referenceSchema,
  team: referenceSchema,
});
type Label = z.infer<typeof labelSchema>;

const LABELS_QUERY = buildRootQuery({
  name: 'Labels',
  field: 'issueLabels',
  filterType: 'IssueLabelFilter',
  selection: LABEL_FIELDS,
  node: labelSchema,
  pageSize: 50,
});
const CREATE_LABEL = buildCreateMutation('IssueLabel', `issueLabel { ${LABEL_FIELDS} }`, { issueLabel: labelSchema });

/**
 * Resolves label names to ids, creating missing labels. Only `provenanceLabel` is required, because a ticket without
 * it is never selected; failures for `otherLabels` become warnings.
 */
export async function resolveLabels(
  api: LinearApi,
  team: Team,
  provenanceLabel: string,
  otherLabels: string[],
): Promise<{ ids: string[]; warnings: string[] }> {
  const names = dedupeNames([provenanceLabel, ...otherLabels]);
  const existing = await fetchUsableLabels(api, team, names);
  const selectedLabels: Label[] = [];
  const warnings: string[] = [];
  for (const name of names) {
    const found = existing.find((label) => label.name.toLowerCase() === name.toLowerCase());
    const outcome = validateLabel(found ?? (await createLabel(api, team, name)), selectedLabels);
    if (typeof outcome !== 'string') selectedLabels.push(outcome);
    else if (name !== provenanceLabel) warnings.push(`The label "${name}" was omitted. ${outcome}`);
    else {
      const remedy = `Create it as a plain label in team ${team.key}, or name another with FORMAN_LABEL.`;
      throw new ServiceError('refused', `The label "${name}" cannot be used. ${outcome} ${remedy}`);
    }
  }
  return { ids: selectedLabels.map(({ id }) => id), warnings };
}

/** Returns `candidate`, or the reason why it cannot be combined with `selectedLabels`. */
function validateLabel(candidate: Label | string, selectedLabels: Label[]): Label | string {
  if (typeof candidate === 'string') return candidate;
  if (candidate.isGroup) return 'It is a group of labels.';
  const sibling = selectedLabels.find(({ parent }) => parent && parent.id === candidate.parent?.id);
  return sibling ? `It is in the same group as "${sibling.name}".` : candidate;
}

/** Ordered by precedence: labels of `team`, of its parent team, then of the workspace. */
async function fetchUsableLabels(api: LinearApi, team: Team, names: string[]): Promise<Label[]> {
  const labels = await fetchAllPages(api, LABELS_QUERY, {
    filter: { or: names.map((name) => ({ name: { eqIgnoreCase: name } })) },
  });
  return [team.id, team.parent?.id, undefined].flatMap((teamId) => labels.filter((label) => label.team?.id === teamId));
}

/** Returns the label, or Linear's error message if creation is refused. */
async function createLabel(api: LinearApi, team: Team, name: string): Promise<Label | string> {
  try {
    return (await api(CREATE_LABEL, { input: { name, teamId: team.id } })).created.issueLabel;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // A concurrent `create` call may have created the label first.
    return (await fetchUsableLabels(api, team, [name]))[0] ?? getErrorMessage(error);
  }
}
