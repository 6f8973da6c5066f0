import { parse as parseJson } from 'jsonc-parser';
import type { CommitRules } from '../../../domain/commit/detect-convention.js';
import type { Table } from '../../../domain/table.js';
import { getRecord, parseYaml, toList, toText, toTextList } from '../loose-data.js';
import type { RepositoryFiles } from '../repository-files.js';
import { CONVENTIONAL_RULES, readCommitlintRules } from './commitlint.js';

const WORKFLOW_DIRECTORY = '.github/workflows';
const COMMITIZEN_FILES = ['.czrc', '.cz.json', 'cz.json', '.cz.toml', 'cz.toml', '.cz.yaml', 'cz.yaml'];
/** The settings of tools that read Conventional Commits. */
const CONVENTIONAL_TOOL_FILES = ['cog.toml', 'release-please-config.json'];

/** Returns the steps of the workflows that may check a commit or a title. */
function listWorkflowSteps(files: RepositoryFiles): Table[] {
  return files
    .listDirectory(WORKFLOW_DIRECTORY)
    .map((name) => files.readFile(`${WORKFLOW_DIRECTORY}/${name}`))
    .filter((text) => /semantic|commitlint|commitizen/i.test(text))
    .flatMap((text) => Object.values(getRecord(parseYaml(text).data.jobs)))
    .flatMap((job) => toList(getRecord(job).steps).map((step) => getRecord(step)));
}

/** Reads the options of the semantic pull request action or app. Items that are regular expressions are left out. */
function parseSemanticOptions(options: Table): CommitRules {
  const parseNames = (value: unknown): string[] =>
    toTextList(value)
      .flatMap((text) => text.split('\n').map((line) => line.trim()))
      .filter((name) => /^[\w@/ -]+$/.test(name));
  const [types, scopes] = [parseNames(options.types), parseNames(options.scopes)];
  return {
    prefix: 'typed',
    ...(types.length > 0 && { types }),
    ...(scopes.length > 0 && { scopes, allowsOtherScopes: false }),
    ...(toText(options.requireScope) === 'true' && { scopeUsage: 'required' }),
    ...(/^\^\(\?!\[A-Z\]\)|^\^\[a-z\]/.test(toText(options.subjectPattern)) && {
      letterCase: 'uncapitalized',
      isCaseEnforced: true,
    }),
    ...(/^\^\(?\[A-Z\]/.test(toText(options.subjectPattern)) && { letterCase: 'capitalized', isCaseEnforced: true }),
    ...(options.headerPattern !== undefined && { hasCustomParser: true }),
  };
}

function readGitlintRules(files: RepositoryFiles): CommitRules {
  if (!files.hasFile('.gitlint')) return {};
  const sections = files.readFile('.gitlint').split(/^(?=\[)/m);
  const readOption = (section: string, name: string): string =>
    new RegExp(`^${name} *[=:] *(.*)`, 'm').exec(sections.find((text) => text.startsWith(`[${section}]`)) ?? '')?.[1] ??
    '';
  const contrib = readOption('general', 'contrib');
  const types = readOption('contrib-title-conventional-commits', 'types').match(/[\w-]+/g);
  return {
    maxHeaderLength: Math.max(Number(readOption('title-max-length', 'line-length')) || 72, 20),
    maxBodyLineLength: Math.max(Number(readOption('body-max-line-length', 'line-length')) || 80, 20),
    ...(/conventional-commits|\bCT1\b/.test(contrib) && { prefix: 'typed', ...(types && { types }) }),
    ...(/signed-off-by|\bCC1\b/.test(contrib) && { hasSignOff: true }),
  };
}

function usesConventionalTool(files: RepositoryFiles): boolean {
  const commitizenSettings = [
    ...COMMITIZEN_FILES.map((path) => files.readFile(path)),
    toText(getRecord(parseJson(files.readFile('package.json')), 'config', 'commitizen').path),
    /^\[tool\.commitizen\][^[]*/m.exec(files.readFile('pyproject.toml'))?.[0] ?? '',
  ];
  return (
    commitizenSettings.some((text) => text !== '' && !/emoji|gitmoji|jira|customiz/i.test(text)) ||
    CONVENTIONAL_TOOL_FILES.some((path) => files.hasFile(path)) ||
    /^[ -]*id: *(conventional-pre-commit|commitizen)\b/m.test(files.readFile('.pre-commit-config.yaml'))
  );
}

/** Returns what the settings in `files` demand of a commit message. No setting is executed. */
export function readCommitRules(files: RepositoryFiles): CommitRules {
  const steps = listWorkflowSteps(files);
  const findStep = (pattern: RegExp): Table | undefined => steps.find(({ uses }) => pattern.test(toText(uses)));
  const semanticStep = findStep(/semantic-pull-request/);
  const semanticAppPath = ['.github/semantic.yml', '.github/semantic.yaml'].find((path) => files.hasFile(path));
  const rules: CommitRules = {
    ...(usesConventionalTool(files) && { prefix: 'typed' }),
    ...(semanticAppPath && parseSemanticOptions(parseYaml(files.readFile(semanticAppPath)).data)),
    ...readGitlintRules(files),
    // The action falls back to the conventional configuration.
    ...(readCommitlintRules(files) ?? (findStep(/commitlint-github-action/) && CONVENTIONAL_RULES)),
  };
  const titleRules = semanticStep ? parseSemanticOptions(getRecord(semanticStep.with)) : {};
  // A commit's subject may become the title, so a type must satisfy both.
  const types = rules.types?.filter((type) => titleRules.types?.includes(type) ?? true);
  const entries = [titleRules, rules, { types: types?.length ? types : undefined }].flatMap(Object.entries);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
