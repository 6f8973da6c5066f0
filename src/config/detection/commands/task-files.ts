import { posix } from 'node:path';
import type { RepositoryFiles } from '../repository-files.js';

interface TaskRule {
  prerequisites: string[];
  lines: string[];
}

/** The parts of a Makefile or justfile that show which commands a target runs. */
export interface TaskFile {
  /** In file order, so the first one is the default target. */
  rules: Map<string, TaskRule>;
  /** Expands the file's variables in `text`. A value that needs evaluation becomes an unknown shell variable. */
  expand(text: string): string;
}

const UNKNOWN_VALUE = '$UNKNOWN';
const MAX_EXPANSION_DEPTH = 6;
const MAX_EXPANDED_LENGTH = 10_000;
const MAKE_DEFAULTS = { MAKE: 'make', CC: 'cc', CXX: 'c++', AR: 'ar', RM: 'rm -f', CURDIR: '.' };

const splitNames = (text: string): string[] => text.split(/[\s|]+/).filter(Boolean);

function readFirstFile(files: RepositoryFiles, directory: string, names: string[]): string {
  const path = names.map((name) => posix.join(directory, name)).find(files.hasFile);
  return path ? files.readFile(path) : '';
}

/** `parseHeader` returns the rules that a line starts. `recipePattern` matches the lines that belong to them. */
function collectRules(
  text: string,
  recipePattern: RegExp,
  parseHeader: (line: string) => [string[], TaskRule] | null,
): Map<string, TaskRule> {
  const rules = new Map<string, TaskRule>();
  let currentRules: TaskRule[] = [];
  for (const line of text.split('\n')) {
    if (recipePattern.test(line)) {
      for (const rule of currentRules) rule.lines.push(line.trim());
      continue;
    }
    const header = parseHeader(line);
    if (!header) continue;
    const [targets, { prerequisites, lines }] = header;
    currentRules = targets.map((target) => {
      const rule = rules.get(target) ?? { prerequisites: [], lines: [] };
      rule.prerequisites.push(...prerequisites);
      rule.lines.push(...lines);
      rules.set(target, rule);
      return rule;
    });
  }
  return rules;
}

/** In the order in which make looks for them. */
export const MAKEFILE_NAMES = ['GNUmakefile', 'makefile', 'Makefile'];

export function readMakefile(files: RepositoryFiles, directory: string): TaskFile {
  const text = readFirstFile(files, directory, MAKEFILE_NAMES)
    .replace(/^-?include\s+([\w./-]+)$/gm, (_, path: string) => readFirstFile(files, directory, [path]))
    .replaceAll('\\\n', ' ');
  const variables = new Map(Object.entries(MAKE_DEFAULTS));
  for (const [, name = '', operator, value = ''] of text.matchAll(
    /^(?:export +)?([\w.-]+)[ \t]*([:?+!]*)=[ \t]*([^#\n]*)/gm,
  ))
    variables.set(
      name,
      operator === '!' ? UNKNOWN_VALUE : `${operator === '+' ? `${variables.get(name) ?? ''} ` : ''}${value.trim()}`,
    );
  const expandVariables = (source: string, depth: number): string => {
    const expanded = source.replace(/\$\$|\$[({]([^(){}]*)[)}]/g, (match, name?: string) => {
      if (name === undefined) return match;
      if (/^(info|warning) /.test(name)) return '';
      return /^[\w.-]+$/.test(name) ? (variables.get(name) ?? '') : UNKNOWN_VALUE;
    });
    if (expanded.length > MAX_EXPANDED_LENGTH) return UNKNOWN_VALUE;
    return expanded === source || depth === 0 ? expanded.replaceAll('$$', '$') : expandVariables(expanded, depth - 1);
  };
  const expand = (source: string): string => expandVariables(source, MAX_EXPANSION_DEPTH);
  const rules = collectRules(text, /^\t/, (line) => {
    const [, targets, prerequisites = '', recipe] = /^([^\s.#:=][^#:=]*)::?(?![:=])([^;#]*)(?:;(.*))?/.exec(line) ?? [];
    if (!targets) return null;
    return [
      splitNames(expand(targets)),
      { prerequisites: splitNames(expand(prerequisites)), lines: recipe ? [recipe.trim()] : [] },
    ];
  });
  return { rules, expand };
}

export function readJustfile(files: RepositoryFiles, directory: string): TaskFile {
  const text = readFirstFile(files, directory, ['justfile', 'Justfile', '.justfile']).replaceAll('\\\n', ' ');
  const variables = new Map(
    [...text.matchAll(/^(?:export +)?([\w-]+) *:= *(['"])(.*)\2 *$/gm)].map(([, name, , value]) => [name, value]),
  );
  const rules = collectRules(text, /^[ \t]/, (line) => {
    const [, name, prerequisites = ''] = /^@?([\w-]+)[^:#]*:(?!=)([^#]*)/.exec(line) ?? [];
    return name ? [[name], { prerequisites: prerequisites.match(/[\w-]+/g) ?? [], lines: [] }] : null;
  });
  return {
    rules,
    expand: (source) =>
      source.replace(/\{\{\s*(.*?)\s*\}\}/g, (_, name: string) => variables.get(name) ?? UNKNOWN_VALUE),
  };
}

/** Returns the command lines that building `targets` runs, without those whose errors are ignored. */
export function listRecipeLines({ rules, expand }: TaskFile, targets: string[]): string[] {
  const visited = new Set<string>();
  const visit = (target: string): string[] => {
    const rule = rules.get(target);
    if (!rule || visited.has(target)) return [];
    visited.add(target);
    return [...rule.prerequisites.flatMap(visit), ...rule.lines];
  };
  return targets
    .flatMap(visit)
    .map((line) => expand(line).replace(/^[@+\s]+/, ''))
    .filter((line) => !line.startsWith('-'));
}
