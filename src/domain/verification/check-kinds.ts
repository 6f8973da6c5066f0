import { extractPaths } from './weakened-tests.js';

/** `static` is a linter, formatter or type checker. A command that is neither that nor a build may run tests. */
export type CheckKind = 'static' | 'build' | 'test';
export type PackageScripts = Record<string, string>;

const LAUNCHER =
  /^(\w+=\S*\s+|(npx|bunx|uvx|(uv|poetry|pipenv) run|(bundle|pnpm|npm|yarn) exec|\S*python[\d.]* -m)\s+(-\S*\s+)*|\S*bin\/)+/;
const SCRIPT_RUNNER =
  /^(((npm|pnpm|yarn|bun|turbo)\s+(-\S+\s+)*(run(-script)?\s+)?(-\S+\s+)*)|(make|just)\s+)(?<name>[\w:.-]+)/;
const STATIC_SCRIPT = /(^|[:_-])(lint|types?|typecheck|tsc|format|fmt|prettier|eslint|style|vet|clippy)($|[:_-])/;
const BUILD_SCRIPT = /^(build|compile|bundle|generate|codegen)($|[:_-])/;
const STATIC_TOOL =
  /^((yarn|pnpm) )?(eslint|oxlint|biome|prettier|stylelint|standard|xo|tsd|ruff|flake8|pylint|mypy|pyright|black|isort|rubocop|shellcheck|golangci-lint|staticcheck|gofmt|go vet|cargo (clippy|fmt|check)|node (--check|-c)|(vue-)?tsc\b.*--noEmit|((ba)?sh |node )?\S*\b(lint|typecheck)\.\w+)(\s|$)/;
const BUILD_TOOL = /^(tsc|webpack|esbuild|rollup|tsup|(vite|next|cargo|go|dotnet) build|go generate)(\s|$)/;

function getSegmentKind(segment: string): CheckKind | null {
  const command = segment.trim().replace(LAUNCHER, '');
  if (/^(cd|export)\s|^$/.test(command)) return null;
  const scriptName = SCRIPT_RUNNER.exec(command)?.groups?.name ?? '';
  if (STATIC_TOOL.test(command) || STATIC_SCRIPT.test(scriptName)) return 'static';
  return BUILD_TOOL.test(command) || BUILD_SCRIPT.test(scriptName) ? 'build' : 'test';
}

export function getCheckKind(command: string): CheckKind {
  const kinds = command.split(/&&|[;\n]/).map(getSegmentKind);
  if (kinds.includes('test')) return 'test';
  return kinds.includes('build') ? 'build' : 'static';
}

/** Returns the names of the package scripts that `commands` run in order to test, with their `pre` and `post` scripts. */
export function findTestScripts(commands: string[], scripts: PackageScripts): string[] {
  const names = new Set<string>();
  const pendingCommands = new Set(commands);
  for (const command of pendingCommands) {
    const testSegments = command.split(/&&|[;\n]/).filter((segment) => getSegmentKind(segment) === 'test');
    const tokens = testSegments
      .filter((segment) => /\b(npm|pnpm|yarn|bun|run-[sp])\b/.test(segment))
      .flatMap(extractPaths);
    for (const name of tokens.flatMap((token) => [token, `pre${token}`, `post${token}`])) {
      const script = Object.hasOwn(scripts, name) ? scripts[name] : undefined;
      if (script === undefined) continue;
      names.add(name);
      pendingCommands.add(script);
    }
  }
  return [...names];
}

const STATIC_ERROR = /\berror\W{0,8}TS\d+|\b\d+ problems? \(\d+ errors?|^Found \d+ errors?\b|Code style issues/m;
const RUNTIME_ERROR = /\w*(Error|Exception)\b|\b[Aa]ssert|\bFAIL|^\s*not ok\b|\bpanic|\b\d+ fail/m;

/** True if the `output` of a failed command has lint or type errors, and no sign that a test ran. */
export function hasOnlyStaticErrors(output: string): boolean {
  const otherLines = output.split('\n').filter((line) => !STATIC_ERROR.test(line) && !/\berror\b/.test(line));
  return STATIC_ERROR.test(output) && !RUNTIME_ERROR.test(otherLines.join('\n'));
}
