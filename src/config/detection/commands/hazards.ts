import { createWordSet } from '../loose-data.js';
import { createObstacle, type Obstacle, type ObstacleCode } from '../obstacle.js';

/** Each pattern is matched against the start of a command. */
const HAZARD_SOURCES: [ObstacleCode, string][] = [
  [
    'deployment',
    `(npm|pnpm|yarn|bun|cargo|poetry|uv|hatch|flit|lerna|changeset|jsr|vsce|deno) (\\S+ )*publish|gem push|git (push|commit|tag)
    |docker (push|login)|twine|gh|glab|aws|gcloud|gsutil|az|kubectl|helm (install|upgrade|push)|terraform (apply|plan|init)|pulumi
    |ssh|scp|vercel|netlify|firebase|wrangler (pages )?(deploy|publish)|flyctl|heroku|serverless|gh-pages|semantic-release|goreleaser
    |release-it|changeset version|pkg-pr-new|codecov|coveralls|goveralls|chromatic|sentry-cli|sonar-scanner|\\S+ (deploy|upload)`,
  ],
  [
    'service',
    `docker|docker-compose|podman|service|systemctl|redis-server|mongod|pg_ctl|psql|mysql|createdb|xvfb-run|Xvfb|playwright(-test)?|cypress
    |karma|wdio|testcafe|ng (test|e2e)|start-server-and-test|wait-on|kind|minikube|supabase start`,
  ],
  [
    'network',
    `curl|wget|git (clone|submodule)|(npm|pnpm|yarn|cargo) (npm )?audit|cargo deny|govulncheck|pip-audit|safety|snyk|lychee
    |(pnpm|yarn) dlx|uvx|pipx run|pre-commit|go run \\S+@\\S+`,
  ],
  ['rewrites_files', 'go (fmt|fix|mod tidy)|(gofmt|goimports|gofumpt|shfmt) (\\S+ )*-w|cargo (fix|update)'],
  [
    'never_exits',
    `nodemon|(vite|next|astro|nuxt|webpack|ng) (dev|serve|start|preview)|vitest (watch|dev)|(tsc|rollup|babel) (\\S+ )*-w
    |(\\S+ )+--watch(All)?(=true)?`,
  ],
  ['platform', 'sudo|cross|xcodebuild|pwsh|powershell|cargo (\\+\\S+|miri|(\\S+ )+--target(=\\S+)?)'],
  ['allowed_to_fail', '(\\S+ )+--exit-zero'],
];
const HAZARD_PATTERNS = HAZARD_SOURCES.map(([code, source]) => ({
  code,
  pattern: new RegExp(`^(${source.replace(/\n\s*/g, '')})(?= |$)`),
}));

/** Returns why the command `words` must not be part of a check, whatever calls it. */
export function findHazard(words: string[]): Obstacle | null {
  const text = words.slice(0, 30).join(' ');
  for (const { code, pattern } of HAZARD_PATTERNS) {
    const match = pattern.exec(text);
    if (match) return createObstacle(code, match[0]);
  }
  return null;
}

const INERT_PROGRAMS =
  createWordSet(`echo printf ls cat pwd env printenv which command type set unset true : exit return date
  uname whoami df du free nproc mkdir chmod sleep tee head tail wc tree export local shift trap read`);

/** Returns true if the command `words` neither checks anything nor changes what a later command does. */
export function isInert(words: string[]): boolean {
  const text = words.join(' ');
  return (
    INERT_PROGRAMS.has(words[0] ?? '') ||
    (/^\S+ (--?version|-v+|-V|-vV|--info|version|env)$/.test(text) &&
      !/^(pytest|make|just|npm version|yarn version|\.)/.test(text)) ||
    /^(git (config|fetch|log|status|show|rev-parse)|(npm|pnpm|yarn|poetry) (config|ls|list|cache|store)|pip3? (list|freeze|cache)|go env|go tool cover|(c8|nyc|coverage) (report|xml|html|combine)(?!.*--(fail|check)))\b/.test(
      text,
    )
  );
}

/** Programs that npm packages do not usually provide, so a script that runs one needs it on this machine. */
export const SYSTEM_PROGRAMS =
  createWordSet(`go gofmt goimports cargo rustc rustup wasm-pack python python3 pip uv poetry tox nox
  ruby bundle rake java javac mvn gradle dotnet php composer make just cmake ninja meson bazel gcc g++ cc c++ clang clang-format
  protoc jq yq zsh zip hugo mdbook mkdocs sphinx-build pandoc helm terraform deno bun pnpm yarn shfmt golangci-lint ruff coverage`);
