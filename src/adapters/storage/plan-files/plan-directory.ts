import { existsSync, rmSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import QuickLRU from 'quick-lru';
import { readUserFile } from '../../../config/user-file.js';
import { UserError } from '../../../domain/errors.js';
import {
  getTicketFilePath,
  PLAN_FILE,
  type Plan,
  type PlanTicket,
  type PlanValidationError,
  PRD_FILE,
} from '../../../domain/plan/plan.js';
import { validatePlan } from '../../../domain/plan/validate.js';
import { stripControlCharacters } from '../../../domain/text.js';
import { writeText } from '../files.js';
import { normalizeLineEndings, type ParseResult, parsePlanHeader, parsePlanTicket, renderPlanFiles } from './format.js';
import { computeFilesDigest, getPlanDirectory, listTicketIds, type PlanStorageContext } from './plan-location.js';

export interface PlanFiles {
  filesDigest: string;
  /** The parts of the plan that could be parsed. It may run only if there are no validation errors. */
  plan: Plan;
  /** True if every file was parsed. */
  isFullyParsed: boolean;
  /** Validation errors, with `file` relative to the repository root. */
  errors: PlanValidationError[];
}

/** Passes the text of `file` to `parse`, or null if it is missing. An unreadable file is a validation error. */
function parsePlanFile<T>(
  directory: string,
  file: string,
  parse: (text: string | null) => ParseResult<T>,
): ParseResult<T> {
  try {
    return parse(readUserFile(join(directory, file)));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { errors: [{ file, field: 'file', message: error.message.replace(join(directory, file), 'it') }] };
  }
}

function parsePlanDirectory(directory: string, ticketIds: string[], maxPoints: number): Omit<PlanFiles, 'filesDigest'> {
  const slug = basename(directory);
  const missingFileError = { file: PLAN_FILE, field: 'file', message: 'it is missing. `forman plan new` writes one.' };
  const header = parsePlanFile(directory, PLAN_FILE, (text) =>
    text === null ? { errors: [missingFileError] } : parsePlanHeader(text),
  );
  const prd = parsePlanFile(directory, PRD_FILE, (text) => ({
    value: stripControlCharacters(normalizeLineEndings(text ?? '')).trim(),
  }));
  const headerFields = 'value' in header ? header.value : { title: slug, budgetUsd: null, milestones: [] };
  const errors = [header, prd].flatMap((result) => ('errors' in result ? result.errors : []));
  const [tickets, unparsedIds]: [PlanTicket[], string[]] = [[], []];
  for (const name of ticketIds) {
    const ticket = parsePlanFile(directory, getTicketFilePath(name), (text) =>
      parsePlanTicket(name, text ?? '', headerFields.milestones[0]?.id ?? ''),
    );
    if ('value' in ticket) tickets.push(ticket.value);
    else {
      errors.push(...ticket.errors);
      unparsedIds.push(name);
    }
  }
  const plan = {
    slug,
    ...headerFields,
    prd: 'value' in prd ? prd.value : '',
    tickets,
  };
  // If the header failed to parse, every ticket would report an unknown milestone, so omit those errors.
  const validationErrors = validatePlan(plan, maxPoints, unparsedIds).filter(
    ({ field }) => 'value' in header || field !== 'milestone',
  );
  return { plan, isFullyParsed: errors.length === 0, errors: [...errors, ...validationErrors] };
}

const cache = new QuickLRU<string, PlanFiles>({ maxSize: 50 });

/** Reads the plan `slug`. Reparses only if a file has changed, so it is cheap to call before starting each ticket. */
export function readPlanFiles(context: PlanStorageContext, slug: string): PlanFiles {
  const directory = getPlanDirectory(context, slug);
  const ticketIds = listTicketIds(directory);
  const filesDigest = computeFilesDigest(directory, ticketIds, context.settings.maxPoints);
  const cached = cache.get(directory);
  if (cached?.filesDigest === filesDigest) return cached;
  const { plan, isFullyParsed, errors } = parsePlanDirectory(directory, ticketIds, context.settings.maxPoints);
  const toDisplayPath = (file: string): string =>
    stripControlCharacters(relative(context.workspace.root, join(directory, file)));
  const files = {
    filesDigest,
    plan,
    isFullyParsed,
    errors: errors.map((error) => ({ ...error, file: toDisplayPath(error.file) })),
  };
  cache.set(directory, files);
  return files;
}

/**
 * Writes `plan` to `directory`. A file whose parsed content is unchanged is not rewritten, which preserves its
 * comments.
 */
export function writePlanFiles(directory: string, plan: Plan): void {
  const ticketIds = listTicketIds(directory);
  const currentFiles = renderPlanFiles(parsePlanDirectory(directory, ticketIds, Number.POSITIVE_INFINITY).plan);
  const desiredFiles = renderPlanFiles(plan);
  for (const [file, text] of desiredFiles) {
    if (currentFiles.get(file) !== text || !existsSync(join(directory, file))) writeText(join(directory, file), text);
  }
  for (const file of ticketIds.map(getTicketFilePath)) if (!desiredFiles.has(file)) rmSync(join(directory, file));
}
