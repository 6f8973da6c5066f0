import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../../../../domain/errors.js';
import { joinParagraphs, toSingleLine } from '../../../../domain/text.js';
import { parsePriority } from '../../../tracker/field-parsing.js';
import { InvalidTicketError, readFields, splitFrontMatter } from '../../../tracker/local/front-matter.js';
import { listDirectory } from '../plan-location.js';
import { renderFieldSections } from './custom-fields.js';
import { FRONT_MATTER, normalizeText } from './markdown/syntax-tree.js';
import { nameListSchema, parseSourceData, readSourceFile } from './source-file.js';
import {
  applyStatusName,
  createSourceGroup,
  createSourceTask,
  isTaskOpen,
  type ProseEntry,
  type SourcePlan,
  type SourceTask,
} from './source-plan.js';
import { createTaskIndex, toLabelKey } from './task-index.js';

const METADATA_KEYS = ['assignee', 'reporter', 'created_date', 'updated_date', 'ordinal'];
/** Maps normalized spellings to the keys of `frontMatterSchema`. */
const KEY_ALIASES = new Map([
  ...['id', 'title', 'status', 'priority', 'labels', 'dependencies', 'parent'].map((key) => [key, key] as const),
  ['dependson', 'dependencies'],
  ['blockedby', 'dependencies'],
  ['parenttaskid', 'parent'],
]);
const SECTION_MARKER = /^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?/gm;
const { compare } = new Intl.Collator('en', { numeric: true });

const frontMatterSchema = z.looseObject({
  id: z.string().optional(),
  title: z.string().optional(),
  status: z.string().default(''),
  priority: z.string().default(''),
  labels: nameListSchema,
  dependencies: nameListSchema,
  parent: z.string().optional(),
});

/** True if `text` starts with the front matter of a task, as opposed to that of a document. */
export function isBacklogTask(text: string): boolean {
  const yaml = FRONT_MATTER.exec(normalizeText(text))?.[1] ?? '';
  return /^id\s*:\s*["']?[a-z]+-\d/im.test(yaml) && /^status\s*:/im.test(yaml);
}

export const listMarkdownFiles = (directory: string): string[] =>
  listDirectory(directory)
    .filter((name) => /^[^.].*\.md$/i.test(name))
    .sort(compare)
    .map((name) => join(directory, name));

/** Returns null if `file` has no front matter. */
function readTaskFile(file: string): { fields: z.output<typeof frontMatterSchema>; body: string } | null {
  try {
    const parts = splitFrontMatter(normalizeText(readSourceFile(file)));
    if (!parts.open) return null;
    const data = [...readFields(parts)].map(([name, { key, value }]) => [
      KEY_ALIASES.get(name) ?? key,
      value ?? undefined,
    ]);
    const body = parts.body.replace(SECTION_MARKER, '').trim();
    return { fields: parseSourceData(file, Object.fromEntries(data), frontMatterSchema), body };
  } catch (error) {
    throw error instanceof InvalidTicketError ? new UserError('bad_plan', `${file}: ${error.message}`) : error;
  }
}

/**
 * Reads Backlog.md task files as one milestone. A file in `completed/` is done, and one in `archive/tasks/` is dropped.
 * `skippedFiles` are only reported.
 */
export function readBacklogPlan(files: string[], skippedFiles: string[]): SourcePlan {
  const group = createSourceGroup('Backlog');
  const warnings: string[] = [];
  const skippedPaths = [...skippedFiles];
  const toLocation = (file: string): string => toSingleLine(join(basename(dirname(file)), basename(file)), 120);
  const references = new Map<SourceTask, { dependencies: string[]; parent: string | undefined }>();
  const labelKeys = new Set<string>();
  for (const file of files) {
    const content = readTaskFile(file);
    const name = basename(file).replace(/\.md$/i, '');
    const label = toSingleLine(content?.fields.id ?? name.split(' - ')[0] ?? name, 60);
    const isArchived = basename(dirname(dirname(file))) === 'archive';
    // Backlog.md reuses the ids of archived tasks.
    if (!content || (isArchived && labelKeys.has(toLabelKey(label)))) {
      skippedPaths.push(file);
      continue;
    }
    labelKeys.add(toLabelKey(label));
    const { id: _, title = name, status, priority, labels, dependencies, parent, ...rest } = content.fields;
    const description = joinParagraphs(content.body, ...renderFieldSections(rest, METADATA_KEYS));
    const task = createSourceTask(
      { label, location: toLocation(file), group, parent: null },
      { title, description, labels, priority: parsePriority(priority) ?? 'medium' },
    );
    const isCompleted = basename(dirname(file)) === 'completed';
    applyStatusName(task, status, isArchived || isCompleted ? [] : warnings);
    if (isTaskOpen(task) && (isArchived || isCompleted)) task.ticket.status = isArchived ? 'dropped' : 'done';
    references.set(task, { dependencies, parent });
  }

  const tasks = [...references.keys()];
  const index = createTaskIndex(tasks);
  for (const [task, { dependencies, parent }] of references) {
    for (const name of dependencies) {
      const dependency = index.findByLabel(name, group);
      if (dependency) task.dependencies.add(dependency);
      else task.unknownDependencies.push(name);
    }
    const parentTask = parent ? index.findByLabel(parent, group) : undefined;
    if (parentTask && isTaskOpen(parentTask) && !task.dependencies.has(parentTask))
      parentTask.impliedDependencies.push(task);
  }
  const prose = skippedPaths.map(
    (file): ProseEntry => ({
      source: toLocation(file),
      title: 'Not an active task',
      keptIn: null,
      checklistItemCount: 0,
    }),
  );
  return { format: 'backlog.md', title: '', prd: '', groups: [group], tasks, prose, warnings };
}
