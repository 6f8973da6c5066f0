import { existsSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, relative } from 'node:path';
import { UserError } from '../../../../domain/errors.js';
import { isSlug, toSlug } from '../../../../domain/plan/plan.js';
import { joinParagraphs, toSingleLine } from '../../../../domain/text.js';
import { listDirectory } from '../plan-location.js';
import { assemblePlan } from './assemble-plan.js';
import { isBacklogTask, listMarkdownFiles, readBacklogPlan } from './backlog.js';
import { readMarkdownPlan } from './markdown/read-markdown.js';
import { normalizeText } from './markdown/syntax-tree.js';
import { importBenderPlan, isBenderDirectory } from './plan-bender.js';
import { readSourceFile } from './source-file.js';
import type { ImportedPlan, ProseEntry, SourcePlan } from './source-plan.js';
import { readTaskMasterPlan } from './task-master.js';

// Detects the format of a file or directory, and imports it.

export const SUPPORTED_SOURCES =
  'Name a Markdown file, a task-master tasks.json, or the directory of a spec-kit, Kiro or OpenSpec change, a Backlog.md backlog or a plan-bender plan.';
const TASK_MASTER_PATHS = ['tasks.json', 'tasks/tasks.json', '.taskmaster/tasks/tasks.json'];
/** In order of importance, because prompts include only the start of a long PRD. */
const DOCUMENT_NAMES = ['proposal.md', 'spec.md', 'requirements.md', 'bugfix.md', 'design.md', 'plan.md'];

const findEntry = (directory: string, name: string): string | undefined =>
  listDirectory(directory)
    .filter((entry) => entry.toLowerCase() === name)
    .map((entry) => join(directory, entry))[0];

/** Reads `tasksFile`, and adds the requirements and design documents in its directory to the PRD. */
function readChangeDirectory(tasksFile: string): SourcePlan {
  const directory = dirname(tasksFile);
  const source = readMarkdownPlan(readSourceFile(tasksFile));
  const specsDirectory = join(directory, 'specs');
  const documents = [
    ...DOCUMENT_NAMES.flatMap((name) => findEntry(directory, name) ?? []),
    ...listDirectory(specsDirectory).flatMap((name) => listMarkdownFiles(join(specsDirectory, name))),
  ];
  const toProseEntry = (file: string): ProseEntry => ({
    source: toSingleLine(relative(directory, file)),
    title: 'The whole file',
    keptIn: documents.includes(file) ? 'prd' : null,
    checklistItemCount: 0,
  });
  const files = new Set([...documents, ...listMarkdownFiles(directory).filter((file) => file !== tasksFile)]);
  return {
    ...source,
    format: findEntry(directory, 'proposal.md') ? 'openspec' : source.format,
    prd: joinParagraphs(...documents.map((file) => normalizeText(readSourceFile(file)).trim()), source.prd),
    prose: [...source.prose, ...[...files].map(toProseEntry)],
  };
}

function readBacklogDirectory(directory: string): SourcePlan | null {
  const listFiles = (...names: string[]): string[] => names.flatMap((name) => listMarkdownFiles(join(directory, name)));
  const hasTask = (files: string[]): boolean => files.some((file) => isBacklogTask(readSourceFile(file)));
  if (hasTask(listFiles('tasks', 'completed')))
    return readBacklogPlan(listFiles('tasks', 'completed', 'archive/tasks'), listFiles('drafts'));
  if (!hasTask(listFiles('.'))) return null;
  // Active tasks depend on those in the sibling `completed/`.
  return basename(directory) === 'tasks'
    ? readBacklogDirectory(dirname(directory))
    : readBacklogPlan(listFiles('.'), []);
}

function readSource(path: string, tag: string | undefined): SourcePlan | null {
  if (statSync(path).isDirectory()) {
    const tasksFile = findEntry(path, 'tasks.md');
    if (tasksFile) return readChangeDirectory(tasksFile);
    const jsonFile = TASK_MASTER_PATHS.map((name) => join(path, name)).find((file) => existsSync(file));
    if (jsonFile) return readTaskMasterPlan(jsonFile, tag);
    return readBacklogDirectory(path) ?? readBacklogDirectory(join(path, 'backlog'));
  }
  if (/^\.jsonc?$/i.test(extname(path))) return readTaskMasterPlan(path, tag);
  if (!/^(\.(md|markdown|mdx|txt))?$/i.test(extname(path))) return null;
  const text = readSourceFile(path);
  return isBacklogTask(text) ? readBacklogPlan([path], []) : readMarkdownPlan(text);
}

/** Returns the default slug for the file or directory `path`. Each change has a `tasks.md`, so its directory names it. */
export function getSourceSlug(path: string): string {
  const isChangeFile = /(?:^|[\\/])(?:specs|changes)[\\/][^\\/]+[\\/]tasks\.md$/i.test(path);
  const name = isChangeFile
    ? basename(dirname(path))
    : basename(path, statSync(path).isDirectory() ? '' : extname(path));
  return isSlug(name) ? name : toSlug(name);
}

/** Imports the file or directory `path` as the plan `slug`. `tag` selects one task-master tag. */
export function importSource(path: string, slug: string, tag?: string): ImportedPlan {
  const isBenderPlan = isBenderDirectory(path);
  const source = isBenderPlan ? null : readSource(path, tag);
  if (tag !== undefined && source?.format !== 'task-master')
    throw new UserError('bad_input', `--tag applies only to a task-master file, and ${path} is not one. Remove it.`);
  if (source) return assemblePlan(source, slug);
  if (isBenderPlan) return importBenderPlan(path, slug);
  throw new UserError('bad_input', `${path} has no task format that forman reads. ${SUPPORTED_SOURCES}`);
}
