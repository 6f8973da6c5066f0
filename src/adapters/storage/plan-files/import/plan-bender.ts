import { join } from 'node:path';
import * as z from 'zod';
import { readUserYaml } from '../../../../config/user-yaml.js';
import { UserError } from '../../../../domain/errors.js';
import { createPlanTicket, formatTicketBody, isItemId, TRACKS } from '../../../../domain/plan/plan.js';
import { joinParagraphs, toSingleLine } from '../../../../domain/text.js';
import { PRIORITIES } from '../../../../domain/ticket/ticket.js';
import { normalizeYamlValue, YAML_OPTIONS } from '../format.js';
import { listDirectory } from '../plan-location.js';
import { formatValue, renderFieldSections } from './custom-fields.js';
import { createSourceError, parseSourceData, readSourceFile } from './source-file.js';
import { type ImportedPlan, parseFinishedStatus } from './source-plan.js';

const DATA_FILE = /\.(json|ya?ml)$/;
const METADATA_FIELDS = ['slug', 'status', 'created', 'updated', 'branch', 'pr', 'assignee', 'linear', 'linear_id'];
const renderSections = (fields: Record<string, unknown>): string[] => renderFieldSections(fields, METADATA_FIELDS);

const idSchema = z
  .string('expected a number')
  .transform((value) => value.toLowerCase().replace(/^#|^0+(?=\d+$)/, ''))
  .refine(isItemId, 'expected a number');
const idListSchema = z.preprocess((value) => [value ?? []].flat(), z.array(idSchema));
const textListSchema = z.array(z.unknown().transform(formatValue)).default([]);

const issueSchema = z.looseObject({
  id: idSchema,
  name: z.string().trim().min(1),
  description: z.string().default(''),
  track: z.enum(TRACKS).optional().catch(undefined),
  priority: z.enum(PRIORITIES).optional().catch(undefined),
  status: z.string().default('todo'),
  points: z.coerce.number().positive().default(1),
  labels: textListSchema,
  blocked_by: idListSchema,
  blocking: idListSchema,
  tdd: z.stringbool().default(false),
  acceptance_criteria: textListSchema,
  steps: textListSchema,
  files: textListSchema,
});

const prdSchema = z.looseObject({ name: z.string().optional(), description: z.string().default('') });

/** Reads JSON or YAML. The YAML parser accepts both. */
function readDataFile<S extends z.ZodType>(file: string, schema: S): z.output<S> {
  const result = readUserYaml(readSourceFile(file), YAML_OPTIONS);
  if ('error' in result) throw createSourceError(file, result.error);
  return parseSourceData(file, normalizeYamlValue(result.value), schema);
}

const listDataFiles = (directory: string): string[] => listDirectory(directory).filter((name) => DATA_FILE.test(name));
const findPrdFile = (directory: string): string | undefined =>
  listDataFiles(directory).find((name) => name.startsWith('prd.'));

export const isBenderDirectory = (path: string): boolean =>
  findPrdFile(path) !== undefined || listDataFiles(join(path, 'issues')).length > 0;

/** Imports a plan-bender directory (`prd.json` and `issues/*.json`, or their YAML equivalents) as one milestone. */
export function importBenderPlan(sourceDirectory: string, slug: string): ImportedPlan {
  const prdFile = findPrdFile(sourceDirectory);
  const issues = listDataFiles(join(sourceDirectory, 'issues')).map((name) =>
    readDataFile(join(sourceDirectory, 'issues', name), issueSchema),
  );
  const {
    name = slug,
    description,
    ...rest
  } = prdFile ? readDataFile(join(sourceDirectory, prdFile), prdSchema) : prdSchema.parse({});

  const ids = issues.map((issue) => issue.id);
  const duplicateId = ids.find((id, index) => ids.indexOf(id) < index);
  if (duplicateId)
    throw new UserError(
      'bad_plan',
      `${join(sourceDirectory, 'issues')}: id: two issues have the id ${duplicateId}. Renumber one.`,
    );
  const warnings = issues.flatMap((issue) => {
    const unknownIds = issue.blocking.filter((blockedId) => !ids.includes(blockedId));
    return unknownIds.length > 0
      ? `Issue ${issue.id} blocks ${unknownIds.join(', ')}, which the directory does not have.`
      : [];
  });
  const tickets = issues.map((issue) => {
    const { id, name, description, track, priority, status, points, labels, files, ...otherFields } = issue;
    const { blocked_by, blocking: _, tdd, acceptance_criteria, steps, ...customFields } = otherFields;
    const blockers = issues.filter((other) => other.blocking.includes(id)).map((other) => other.id);
    const introduction = joinParagraphs(
      description,
      tdd && 'Work test-first: see each test fail before making it pass.',
    );
    return createPlanTicket({
      id,
      title: toSingleLine(name, 1000),
      description: joinParagraphs(
        formatTicketBody(introduction, acceptance_criteria, steps),
        ...renderSections(customFields),
      ),
      milestone: 'm1',
      dependsOn: [...new Set([...blocked_by, ...blockers])],
      files,
      points,
      track: track ?? null,
      labels: labels.filter((label) => !/^(AFK|HITL)$/i.test(label)),
      needsPerson: labels.some((label) => label.toUpperCase() === 'HITL'),
      priority: priority ?? 'medium',
      status: parseFinishedStatus(status) ?? 'todo',
    });
  });
  const title = toSingleLine(name) || slug;
  const criteria = [rest.validation ?? rest.outcome ?? []]
    .flat()
    .map((criterion) => toSingleLine(formatValue(criterion), 1000));
  const doneWhen = criteria.some(Boolean)
    ? criteria.filter(Boolean)
    : ['Its tickets work together, as the PRD describes.'];
  const milestones = [{ id: 'm1', title, adds: description.trim(), doneWhen, explore: false }];
  const prd = joinParagraphs(`# ${title}`, description.trim(), ...renderSections(rest));
  const locations = new Map(ids.map((id) => [id, `issue ${id}`]));
  const plan = { slug, title, prd, budgetUsd: null, milestones, tickets };
  return { format: 'plan-bender', plan, locations, prose: [], warnings };
}
