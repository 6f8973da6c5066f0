import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { formatWords, parseShellScript } from '../../../../src/config/detection/shell-script.js';
import {
  createManifest,
  createWorkflow,
  type FileContents,
  formatExpression,
  listChecks,
  listCommands,
  listUncovered,
} from './fixtures.js';

const SCRIPTS = {
  test: 'jest',
  'test:ci': 'jest --ci --coverage',
  'test:slow': 'MODE=slow jest',
  'test:e2e': 'playwright test',
  schema: 'node tools/schema.js',
  format: 'prettier --write .',
  'format:check': 'prettier --check .',
  'lint:shell': 'shellcheck run.sh',
  ship: 'node tools/schema.js',
  site: 'node tools/schema.js && gh-pages -d site',
  generate: 'node tools/schema.js',
};
const PROJECT = {
  'package.json': createManifest(SCRIPTS, ['jest', 'prettier', 'typescript', '@playwright/test']),
  'package-lock.json': '',
  'tools/schema.js': '',
  'tools/verify.sh': '#!/bin/sh\nset -e\nreport() { echo "$1"; }\nfor name in a b; do report $name; done\n',
  'tools/plain.sh': 'node tools/schema.js\n',
  'tools/remote.sh': '#!/bin/sh\ncp a "$STORAGE_TOKEN"\n',
  'tools/python.sh': '#!/bin/sh\nif true; then\n  ruff check\nfi\n',
  Makefile: 'GO := go\nall: vet\nvet: format\n\t@$(GO) vet ./...\nformat:\n\t-golint\nimage-test:\n\tdocker run x\n',
  justfile: 'audit-free:\n  cargo clippy\n\nsmoke: \n  node tools/schema.js\n',
};

test.each([
  ['npm run schema', 'npm run schema'],
  ['yarn --silent format:check', 'npm run format:check'],
  ['npx --no-install tsc --noEmit', 'npx tsc --noEmit'],
  ['pnpm prettier --check "src/**/*.ts" docs/*.md', "npx prettier --check 'src/**/*.ts' docs/*.md"],
  ['TZ=UTC npm run schema 2>&1 | tee log.txt', 'TZ=UTC npm run schema'],
  ['npm ci\n# Validate.\nnpm run \\\n  schema', 'npm run schema'],
  ['cd tools && ./verify.sh', 'cd tools && ./verify.sh'],
  ['node tools/schema.js', 'node tools/schema.js'],
  ['chmod +x tools/plain.sh && tools/plain.sh', 'sh tools/plain.sh'],
  ['npm ci --cache .npm\npnpm install -C .\necho "TZ=UTC" >> $GITHUB_ENV\nnpm run schema', 'TZ=UTC npm run schema'],
  ['curl -sSf https://astral.sh/uv/install.sh | sh\nnpm run schema', 'npm run schema'],
  ['npm run test:slow', 'npm run test:slow'],
  ['make', 'make'],
  ['just smoke', 'just smoke'],
  ['cargo fmt --all -- --check', 'cargo fmt --all -- --check'],
  ['if [ -n "$(gofmt -s -l .)" ]; then exit 1; fi', 'test -z "$(gofmt -s -l .)"'],
])('the step %j is adopted', (step, expected) => {
  const files = { ...PROJECT, ...createWorkflow([step]) };
  expect(listChecks(files).sort()).toEqual([expected, 'npm test'].sort());
  expect(listUncovered(files)).toEqual([]);
});

test.each([
  'npm run test',
  'npm t',
  'npm test -- --coverage',
  'npm run test:ci',
  'npx jest src --shard=1/2',
  'npm run lint --if-present',
])('the step %j adds no check', (step) => {
  const files = { ...PROJECT, ...createWorkflow([step]) };
  expect([listChecks(files), listUncovered(files)]).toEqual([['npm test'], []]);
});

test.each<[string | object, string]>([
  ['npm publish', 'deployment'],
  ['npm run ship', 'deployment'],
  ['npm run site', 'deployment'],
  ['npm run format', 'rewrites_files'],
  ['npm test -- -u', 'rewrites_files'],
  ['cargo fmt', 'rewrites_files'],
  ['npx tsc --watch', 'never_exits'],
  ['npm run schema &', 'never_exits'],
  ['npm run test:e2e', 'service'],
  ['make image-test', 'service'],
  ['npm audit', 'network'],
  ['npm run lint:shell', 'missing_tool'],
  ['npx eslint .', 'missing_tool'],
  ['cargo clippy', 'missing_tool'],
  ['tools/python.sh', 'missing_tool'],
  ['npm run absent', 'missing_file'],
  ['sh tools/remote.sh', 'secret'],
  [{ run: 'npm run schema', env: { KEY: formatExpression('secrets.KEY') } }, 'secret'],
  [`npm run schema -- ${formatExpression('github.sha')}`, 'expression'],
  ['npm run schema -- "$GITHUB_SHA"', 'expression'],
  ['npm run schema -- `date`', 'expression'],
  ['npm run schema -- --config=/etc/schema', 'outside_path'],
  ['npm run schema -- ~/.ssh', 'outside_path'],
  [`npm run schema -- sh -c 'cat "/etc/schema"'`, 'shell_logic'],
  ['CONFIG=../other npm run schema', 'outside_path'],
  ['npm run schema || true', 'allowed_to_fail'],
  [{ run: 'npm run schema', 'continue-on-error': true }, 'allowed_to_fail'],
  [{ run: 'npm run schema', if: "github.ref == 'refs/heads/main'" }, 'condition'],
  [{ run: 'npm run schema', shell: 'pwsh' }, 'platform'],
  ['cargo +nightly test', 'platform'],
  ['for name in a b; do npm run schema; done', 'shell_logic'],
  ['npm run generate', 'preparation'],
  ['mystery --all', 'unrecognized'],
  [{ uses: 'acme/lint-action@v1' }, 'action'],
])('the step %j is not covered: %s', (step, reason) => {
  const files = { ...PROJECT, ...createWorkflow([step]) };
  expect(listChecks(files)).toEqual(['npm test']);
  expect(listUncovered(files)).toEqual([expect.stringMatching(`^${reason}: `)]);
});

test('a step after one that forman does not run is adopted only if that one cannot be its prerequisite', () => {
  const listAfter = (step: string): string[] =>
    listChecks({ ...PROJECT, ...createWorkflow([step, 'npm run format:check', 'npm run schema']) });
  expect(listAfter('npm run generate')).toEqual(['npm test']);
  expect(listAfter('echo A=1 > .env')).toEqual(['npm test']);
  expect(listAfter('docker compose up -d')).toEqual(['npm run format:check', 'npm test']);
  expect(listAfter('npm run lint:shell')).toEqual(['npm run format:check', 'npm test', 'npm run schema']);
  const files = { ...PROJECT, ...createWorkflow(['npm run generate', 'npm run schema']) };
  expect(listCommands(files, { configuredSetup: 'npm ci && npm run generate' })).toContain('npm run schema');
});

test('a tool that CI installs is required even where a dependency could provide it', () => {
  const manifest = { 'package.json': createManifest({ links: 'linkcheck docs' }, ['jest']) };
  expect(listChecks({ ...manifest, ...createWorkflow(['npm run links']) })).toEqual(['npm run links']);
  const files = { ...manifest, ...createWorkflow(['go install example.org/cmd/linkcheck@v1', 'npm run links']) };
  expect(listUncovered(files)).toEqual(['missing_tool: npm run links']);
});

test('a conventional check takes its variables and its position after the build from CI', () => {
  const manifest = {
    'package.json': createManifest({ lint: 'eslint .', build: 'tsc', test: 'jest' }, ['typescript', 'eslint', 'jest']),
  };
  const steps = ['npm run build', 'npm run lint', { run: 'npm test', env: { TZ: 'UTC', CI: true } }, 'TZ=EST npm test'];
  expect(listChecks({ ...manifest, ...createWorkflow(steps) })).toEqual([
    'npm run build',
    'npm run lint',
    'TZ=UTC npm test',
    'TZ=EST npm test',
  ]);
  expect(listChecks({ ...manifest, ...createWorkflow(['pnpm playwright install', 'npm run build']) })).toContain(
    'npm run build',
  );
  const buildWithSecret = { run: 'npm run build', env: { KEY: formatExpression('secrets.KEY') } };
  expect(listChecks({ ...manifest, ...createWorkflow([buildWithSecret]) })).toEqual(['npm run lint', 'npm test']);
});

test('a project in a subdirectory that CI names is installed and checked', () => {
  const files = {
    'web/package.json': createManifest({ test: 'jest' }, ['jest']),
    'web/package-lock.json': '',
    'api/uv.lock': '',
    'api/pyproject.toml':
      '[project.optional-dependencies]\ntypes = ["mypy"]\n[dependency-groups]\ndev = ["pytest>=8", "ruff"]',
    ...createWorkflow([
      'npm --prefix web ci',
      'npm --prefix web test',
      'cd api\nuv sync\nuv run ruff check\nuv run mypy .\nuv run pytest',
    ]),
  };
  expect(listCommands(files)).toEqual([
    '(cd api && uv sync --frozen) && (cd web && npm ci)',
    'cd api && uv run python -m ruff check',
    'cd web && npm test',
    'cd api && uv run python -m pytest',
  ]);
  expect(listUncovered(files)).toEqual(['missing_tool: cd api && uv run mypy .']);
  expect(listCommands(files, { configuredSetup: 'true' })).toEqual(['true']);
});

test.each<[string, FileContents, string[], string[]]>([
  ['Cargo', { 'Cargo.toml': '' }, ['cargo test --verbose --locked'], ['cargo test']],
  [
    'Go',
    { 'go.mod': '', Makefile: 'test:\n\tgo test -race ./...' },
    ['go vet ./...', 'make test'],
    ['go vet ./...', 'go test ./...'],
  ],
  [
    'Gradle',
    { 'build.gradle': '', gradlew: '' },
    ['./gradlew build', './gradlew publish'],
    ['./gradlew --no-daemon build'],
  ],
  [
    'pip',
    { 'requirements.txt': 'pytest\nblack==24' },
    ['pip install -r requirements.txt', 'black --check .', 'python -m pytest tests -v'],
    ['.venv/bin/python -m black --check .', '.venv/bin/python -m pytest'],
  ],
])('the steps of a %s project are merged with its conventional check', (_, files, steps, expected) => {
  expect(listChecks({ ...files, ...createWorkflow(steps) })).toEqual(expected);
});

test('configured checks replace the detected ones, and CI is compared with them', () => {
  const files = { ...PROJECT, ...createWorkflow(['npm test', 'npm run schema', 'npm run format:check']) };
  const overrides = { configuredChecks: ['npx jest && npm run format:check'] };
  expect(listCommands(files, overrides)).toEqual(['npm ci', ...overrides.configuredChecks]);
  expect(listUncovered(files, overrides)).toEqual(['not_configured: npm run schema']);
});

test('quoted words are parsed back unchanged', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab \'"$#*;|&()\\=~'), minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(fc.array(word, { maxLength: 4 }), (args) => {
      expect(parseShellScript(formatWords(['run', ...args])).commands.map(({ words }) => words)).toEqual([
        ['run', ...args],
      ]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('no step makes detection throw, or yields a check that names a path outside the repository', () => {
  const prefixes = [
    'npm run schema --',
    'npx tsc',
    'make',
    'cd',
    'X=',
    'node tools/schema.js',
    'run-s',
    'npm test -w',
    '',
  ];
  const tokens = [
    '/etc',
    '~/x',
    '../x',
    '$HOME',
    '--a=/b',
    '"',
    "'",
    '&&',
    '|',
    '(',
    ')',
    '\n',
    '`',
    '>',
    '${',
    '*',
    'x',
    'if',
    '-C',
  ];
  const step = fc.tuple(fc.constantFrom(...prefixes), fc.array(fc.constantFrom(...tokens), { maxLength: 5 }));
  fc.assert(
    fc.property(step, ([prefix, words]) => {
      expect(listChecks({ ...PROJECT, ...createWorkflow([[prefix, ...words].join(' ')]) }).join(' ')).not.toMatch(
        /\/etc|~|\.\.\/|\$HOME|=\/b/,
      );
    }),
    { seed: 1, numRuns: 200 },
  );
});
