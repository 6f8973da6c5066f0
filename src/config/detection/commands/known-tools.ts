import type { Phase } from '../check.js';
import { createWordSet } from '../loose-data.js';

export interface KnownTool {
  /** The program, with its subcommand if it has one. */
  name: string;
  phase: Phase;
  ecosystem: 'node' | 'python' | 'system';
}

const TOOL_NAMES: [KnownTool['ecosystem'], Phase, string][] = [
  [
    'node',
    'static',
    `eslint prettier biome oxlint stylelint standard xo tsc vue-tsc svelte-check knip cspell markdownlint
    markdownlint-cli2 dprint publint next:lint astro:check ng:lint depcheck tsd`,
  ],
  ['node', 'build', 'vite:build next:build astro:build ng:build webpack rollup tsup esbuild typedoc'],
  ['node', 'test', 'jest vitest mocha ava tap tape uvu jasmine'],
  [
    'python',
    'static',
    'ruff:check ruff:format ruff black isort flake8 mypy pyright pylint pycodestyle pyflakes bandit codespell yamllint',
  ],
  ['python', 'test', 'pytest unittest'],
  [
    'system',
    'static',
    `cargo:fmt cargo:clippy cargo:check go:vet golangci-lint:run staticcheck shellcheck actionlint hadolint
    typos deno:lint deno:fmt deno:check terraform:fmt buf:lint`,
  ],
  ['system', 'build', 'cargo:build cargo:doc go:build dotnet:build swift:build zig:build'],
  ['system', 'test', 'cargo:test cargo:nextest go:test node:--test bun:test deno:test dotnet:test swift:test bats'],
];

const KNOWN_TOOLS = new Map(
  TOOL_NAMES.flatMap(([ecosystem, phase, names]) =>
    [...createWordSet(names)].map((id): [string, KnownTool] => [id, { name: id.replace(':', ' '), phase, ecosystem }]),
  ),
);

export function findKnownTool([program = '', subcommand = '']: string[]): KnownTool | undefined {
  return KNOWN_TOOLS.get(`${program}:${subcommand}`) ?? KNOWN_TOOLS.get(program);
}

/** Formatters that rewrite files unless one of these options is given. */
const READ_ONLY_OPTIONS = new Map([
  ...['black', 'isort', 'ruff format', 'cargo fmt', 'deno fmt', 'terraform fmt'].map((name): [string, RegExp] => [
    name,
    /^(--?check(-only)?|-c)$/,
  ]),
  ['dprint', /^check$/],
]);

export function rewritesFiles({ name, phase }: KnownTool, args: string[]): boolean {
  const readOnlyOption = READ_ONLY_OPTIONS.get(name);
  if (readOnlyOption) return !args.some((arg) => readOnlyOption.test(arg));
  if (phase === 'test')
    return args.some((arg) => /^(-u|--?update(Snapshot|-snapshots?)?|--snapshot-update)$/.test(arg));
  return args.some(
    (arg) => /^--(fix|write|apply|apply-unsafe|write-changes)$/.test(arg) || (arg === '-w' && name === 'prettier'),
  );
}

/** Options that change the output, parallelism or instrumentation of a run, but not what it checks. */
const COSMETIC_OPTION = new RegExp(
  `^(--|-v+|-q|-s|-x|-r[a-zA-Z]+|-B|-ntp|-n|--?(${[
    'verbose|quiet|silent|ci|run|(no-)?colou?rs?|pretty|cache|no-cache|bail|fail-?fast|no-fail-fast|locked|frozen|workspace|all',
    '(no-)?cov(er(age)?)?([.-].*|profile|mode|pkg|Reporters|Directory)?|(test-)?reporters?(-.*)?|(output-?)?format|junit-?xml|outputFile.*',
    'race|count|timeout|shuffle|json|nocapture|tb|durations|maxfail|shard|maxWorkers|runInBand|forceExit|passWithNoTests',
    '(watch|watchAll)(?==false)|ignore-engines|batch-mode|no-transfer-progress|(no-)?daemon|stacktrace|info|scan|console',
  ].join('|')}))(=.*)?$`,
);

const COSMETIC_OPTION_WITH_VALUE =
  /^(-n|--?((output-)?format|(test-)?reporter|cov-report|junit-?xml|maxWorkers|timeout|count))$/;

export function removeCosmeticOptions(args: string[]): string[] {
  return args.filter(
    (arg, index) =>
      !COSMETIC_OPTION.test(arg) && (arg.startsWith('-') || !COSMETIC_OPTION_WITH_VALUE.test(args[index - 1] ?? '')),
  );
}
