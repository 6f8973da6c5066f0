import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readUserFile } from '../../config/user-file.js';
import type { Diagnosis } from '../../domain/diagnosis.js';
import { getErrorMessage, UserError } from '../../domain/errors.js';
import { ROLES, type Role } from '../../domain/task/role.js';
import { formatSection, joinParagraphs } from '../../domain/text.js';
import type { AgentRequest } from './agent.js';

/** Prompt overrides that are appended to every prompt: the committed file, then the private file. */
const RULE_FILES = ['forman.rules.md', '.forman/rules.md'];
/** Directories of `<role>.md` prompt templates, in order of precedence. */
const TEMPLATE_DIRECTORIES = ['.forman/prompts', 'forman.prompts'];
const RULES_PRECEDENCE_NOTE =
  "These house rules are the developer's. Where they differ from the advice above, follow them, but keep to your role and to the form of your answer.";
const PLACEHOLDER = /\{\{\s*(default|ticket|subtask)\s*\}\}/gi;

type PromptContext = Pick<AgentRequest, 'role' | 'prompt' | 'ticket' | 'subtask'>;

interface OverrideFile {
  path: string;
  text: string;
}

function listDirectory(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw new UserError(
      'unreadable_file',
      `Cannot read ${directory}: ${getErrorMessage(error)}. Check its permissions.`,
    );
  }
}

/** Matches the file name case-insensitively, so that Linux behaves like macOS. Returns '' if there is no file. */
function readOverrideText(root: string, path: string): string {
  const [directory, expectedName] = [join(root, dirname(path)), basename(path)];
  const names = listDirectory(directory).filter((name) => name.toLowerCase() === expectedName);
  const name = names.includes(expectedName) ? expectedName : names[0];
  if (!name) return '';
  return readUserFile(join(directory, name))?.trim() ?? '';
}

const readOverrideFile = (root: string, path: string): OverrideFile => ({ path, text: readOverrideText(root, path) });

const findTemplateFile = (root: string, role: Role): OverrideFile | undefined =>
  TEMPLATE_DIRECTORIES.map((directory) => readOverrideFile(root, `${directory}/${role}.md`)).find(({ text }) => text);

function renderTemplate(template: string, { prompt, ticket, subtask }: PromptContext): string {
  const values: Record<string, string> = {
    default: prompt,
    ticket: ticket ? joinParagraphs(`${ticket.id}: ${ticket.title}`, ticket.description) : '',
    subtask: subtask
      ? joinParagraphs(subtask.goal, subtask.files.length > 0 && `Files: ${subtask.files.join(', ')}`)
      : '',
  };
  const rendered = template.replace(PLACEHOLDER, (_, name: string) => values[name.toLowerCase()] ?? '');
  // If no placeholder produced text, append the default prompt, which describes the task.
  return rendered === template.replace(PLACEHOLDER, '')
    ? joinParagraphs(rendered, 'Where what follows disagrees with the above, the above holds.', prompt)
    : rendered;
}

/**
 * Returns `context.prompt` with the role's template and the prompt overrides applied. `root` must be the user's checkout,
 * because an agent can edit the copies in a worktree.
 */
export function applyPromptOverrides(root: string, context: PromptContext): string {
  const template = findTemplateFile(root, context.role)?.text;
  const prompt = template ? renderTemplate(template, context) : context.prompt;
  const rules = readHouseRules(root);
  return rules ? joinParagraphs(prompt, rules) : prompt;
}

/** Returns the prompt section with the rule files in `root`, or '' if there are none. */
export function readHouseRules(root: string): string {
  const rules = joinParagraphs(...RULE_FILES.map((path) => readOverrideText(root, path)));
  return rules && joinParagraphs(formatSection('House rules', rules), RULES_PRECEDENCE_NOTE);
}

/** Returns the rule files and templates that apply to `roles`. Throws if one is unreadable. */
export function readPromptOverrideFiles(root: string, roles: readonly Role[]): OverrideFile[] {
  const prompts = roles.flatMap((role) => findTemplateFile(root, role) ?? []);
  return [...RULE_FILES.map((path) => readOverrideFile(root, path)).filter(({ text }) => text), ...prompts];
}

/** Lists the active override files, and warns of misspelled file names and placeholders, which sessions ignore. */
export function diagnosePromptOverrides(root: string): Diagnosis[] {
  const topic = 'prompts';
  const createWarning = (detail: string, remedy: string): Diagnosis => ({ topic, level: 'warn', detail, remedy });
  const files = readPromptOverrideFiles(root, ROLES);
  const unknownFileWarnings = TEMPLATE_DIRECTORIES.flatMap((directory) =>
    listDirectory(join(root, directory))
      .filter((name) => !/^(\.|readme)/i.test(name) && !ROLES.some((role) => `${role}.md` === name.toLowerCase()))
      .map((name) =>
        createWarning(`${directory}/${name} is ignored.`, `Name it <role>.md, after one of: ${ROLES.join(', ')}.`),
      ),
  );
  const placeholderWarnings = files.flatMap(({ path, text }) => {
    const unknownPlaceholder = !RULE_FILES.includes(path) && text.replace(PLACEHOLDER, '').match(/\{\{\s*\w+\s*\}\}/);
    return unknownPlaceholder
      ? createWarning(
          `${unknownPlaceholder[0]} in ${path} is not a known placeholder and is not replaced.`,
          'The placeholders are {{default}}, {{ticket}} and {{subtask}}.',
        )
      : [];
  });
  const summary: Diagnosis = { topic, level: 'ok', detail: `Agents get ${files.map(({ path }) => path).join(', ')}.` };
  return [...(files.length > 0 ? [summary] : []), ...unknownFileWarnings, ...placeholderWarnings];
}
