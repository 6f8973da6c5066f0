import { parse as parseJson, stripComments } from 'jsonc-parser';
import { CHANGE_TYPES } from '../../../domain/commit/change-type.js';
import { MAX_LINE_LENGTH } from '../../../domain/commit/convention.js';
import type { CommitRules } from '../../../domain/commit/detect-convention.js';
import type { Table } from '../../../domain/table.js';
import { getRecord, parseYaml, toList, toText, toTextList } from '../loose-data.js';
import type { RepositoryFiles } from '../repository-files.js';

const CONFIG_NAME = /^(\.?commitlintrc(\.(json|ya?ml|[cm]?[jt]s))?|commitlint\.config\.[cm]?[jt]s)$/;
/** A rule, and its value if that is an array literal. */
const RULE_PROPERTY = /['"]([a-z]+(?:-[a-z]+)+)['"]\s*:\s*(\[(?:[^[\]]|\[[^[\]]*\]){0,500}\])?/g;
const MAX_SCRIPT_LENGTH = 100_000;
const MIN_LENGTH_LIMIT = 20;

/** The rules of `@commitlint/config-conventional`. */
export const CONVENTIONAL_RULES: CommitRules = {
  prefix: 'typed',
  types: [...CHANGE_TYPES],
  letterCase: 'uncapitalized',
  isCaseEnforced: true,
  maxHeaderLength: MAX_LINE_LENGTH,
};
const ANGULAR_RULES: CommitRules = {
  ...CONVENTIONAL_RULES,
  types: CHANGE_TYPES.filter((type) => type !== 'chore'),
  allowsBreakingMark: false,
  maxHeaderLength: 72,
};

/** Reads the literals of a script, which must not run. A computed rule reads as enabled, with an unknown value. */
function parseScript(script: string): Table {
  const text = stripComments(script.slice(0, MAX_SCRIPT_LENGTH));
  // An array literal of strings, numbers and names is also a YAML flow sequence.
  const parseLiteral = (literal = ''): unknown => parseYaml(`value: ${literal.replace(/\s+/g, ' ')}`).data.value;
  const rules = [...text.matchAll(RULE_PROPERTY)].map(([, name, value]) => [
    name,
    parseLiteral(value) ?? [2, 'always'],
  ]);
  return {
    extends:
      text.match(/@commitlint\/config-[\w-]+|commitlint-config[\w-]*|(?<=['"])gitmoji/g) ??
      parseLiteral(/\bextends['"]?\s*:\s*(\[[^\]]*\]|'[^']*'|"[^"]*")/.exec(text)?.[1]),
    rules: Object.fromEntries(rules),
    defaultIgnores: !/\bdefaultIgnores['"]?\s*:\s*false/.test(text),
    parserPreset: text.includes('headerPattern') && { parserOpts: { headerPattern: true } },
  };
}

function readConfig(files: RepositoryFiles): Table | null {
  const manifest = getRecord(parseJson(files.readFile('package.json')));
  if (manifest.commitlint) return getRecord(manifest.commitlint);
  const [path] = ['.', '.config', '.github'].flatMap((directory) =>
    files
      .listDirectory(directory)
      .filter((name) => CONFIG_NAME.test(name))
      .map((name) => (directory === '.' ? name : `${directory}/${name}`)),
  );
  if (!path) return null;
  const text = files.readFile(path);
  if (/\.[cm]?[jt]s$/.test(path)) return parseScript(text);
  return text.trimStart().startsWith('{') ? getRecord(parseJson(text)) : parseYaml(text).data;
}

function readPresetRules(presets: string[]): CommitRules {
  const hasPreset = (pattern: RegExp): boolean => presets.some((preset) => pattern.test(preset));
  const hasUnknownScopes = hasPreset(/^(?!@commitlint\/config-(conventional|angular)$)/);
  const scopeRules = hasUnknownScopes ? { allowsOtherScopes: false } : {};
  if (hasPreset(/gitmoji/)) return { ...CONVENTIONAL_RULES, emoji: 'code' };
  if (hasPreset(/config-angular$/)) return { ...ANGULAR_RULES, ...scopeRules };
  if (hasPreset(/config-conventional$/)) return { ...CONVENTIONAL_RULES, ...scopeRules };
  // Most shared configurations build on the conventional one, but only the history can confirm that.
  return presets.length > 0 ? { prefix: 'typed', hasCustomParser: true, ...scopeRules } : {};
}

function parseCaseRule(isAlways: boolean, cases: string[]): CommitRules {
  const hasCase = (pattern: RegExp): boolean => cases.some((name) => pattern.test(name));
  if (!isAlways)
    return hasCase(/^sentence/)
      ? { letterCase: 'uncapitalized', isCaseEnforced: true }
      : hasCase(/^lower/)
        ? { letterCase: 'capitalized', isCaseEnforced: true }
        : {};
  if (hasCase(/^sentence/)) return { letterCase: 'capitalized', isCaseEnforced: true };
  return hasCase(/^lower/) ? { letterCase: 'lower', isCaseEnforced: true } : {};
}

function parseRule(name: string, isAlways: boolean, value: unknown): CommitRules {
  // A computed list is a name or has a spread element. The history then supplies the values.
  const names = Array.isArray(value) ? toTextList(value).filter((item) => !item.startsWith('...')) : [];
  const length = typeof value === 'number' && value >= MIN_LENGTH_LIMIT ? value : undefined;
  switch (name) {
    case 'type-enum':
      return isAlways ? { prefix: 'typed', types: names.length > 0 ? names : undefined } : {};
    case 'type-empty':
      return isAlways ? {} : { prefix: 'typed' };
    case 'scope-enum':
      if (!isAlways || (Array.isArray(value) && value.length === 0)) return {};
      return { allowsOtherScopes: false, scopes: names.length > 0 ? names : undefined };
    case 'scope-empty':
      return { scopeUsage: isAlways ? 'forbidden' : 'required' };
    case 'subject-case':
      return parseCaseRule(isAlways, toTextList(value));
    case 'subject-full-stop':
    case 'header-full-stop':
      return { hasFullStop: isAlways };
    case 'subject-exclamation-mark':
      return { allowsBreakingMark: isAlways };
    case 'header-max-length':
      return { maxHeaderLength: length };
    case 'subject-max-length':
      return { maxSubjectLength: length };
    case 'body-max-line-length':
    case 'footer-max-line-length':
      return length ? { maxBodyLineLength: length } : {};
    case 'body-empty':
      return isAlways ? {} : { minBodyLength: 1 };
    case 'body-min-length':
      return { minBodyLength: Number(value) || 1 };
    case 'references-empty':
      return { requiresReference: !isAlways };
    case 'signed-off-by':
    case 'trailer-exists':
      return name === 'signed-off-by' || /^signed-off-by/i.test(toText(value)) ? { hasSignOff: isAlways } : {};
    default:
      return {};
  }
}

/** A disabled rule leaves these to the history. */
const DISABLED_RULES = new Map<string, CommitRules>([
  ['subject-case', { letterCase: undefined, isCaseEnforced: undefined }],
  ['type-enum', { types: undefined }],
]);

/** Returns null without a configuration. A field is undefined if the history must supply it. */
export function readCommitlintRules(files: RepositoryFiles): CommitRules | null {
  const config = readConfig(files);
  if (!config) return null;
  const rules: CommitRules = {
    ...readPresetRules(toTextList(config.extends)),
    appliesToMerges: config.defaultIgnores === false,
  };
  if (getRecord(config, 'parserPreset', 'parserOpts').headerPattern) rules.hasCustomParser = true;
  for (const [name, rule] of Object.entries(getRecord(config.rules))) {
    const [level, condition, value] = Array.isArray(rule) ? rule : toList(rule);
    // Only an error justifies a sign-off, which is a legal statement in the user's name.
    const isOptionalSignOff = /signed-off|trailer/.test(name) && /^1$|warning/i.test(toText(level));
    const isDisabled = isOptionalSignOff || /^0$|disabled|off/i.test(toText(level));
    const parsed = isDisabled ? DISABLED_RULES.get(name) : parseRule(name, condition !== 'never', value);
    const maxBodyLineLength = Math.min(
      rules.maxBodyLineLength ?? MAX_LINE_LENGTH,
      parsed?.maxBodyLineLength ?? MAX_LINE_LENGTH,
    );
    Object.assign(rules, parsed, { maxBodyLineLength });
  }
  return rules;
}
