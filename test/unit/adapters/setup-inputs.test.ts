import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findMentionedNames, isMentioned } from '../../../src/adapters/clean-tree/mentioned-names.js';
import { affectsSetup, type SetupInputs } from '../../../src/adapters/clean-tree/setup-inputs.js';
import type { TreeChange } from '../../../src/adapters/clean-tree/tree-repository.js';

const root = mkdtempSync(join(tmpdir(), 'forman-inputs-'));
afterAll(() => rmSync(root, { recursive: true }));

const INPUTS: SetupInputs = {
  isTraced: true,
  readsGitState: false,
  hasUntracedCopies: false,
  readPaths: ['schema.json', 'models'],
  mentionedNames: ['local.json', 'plugin'],
};

test.each<[TreeChange['kind'], string, Partial<SetupInputs>, boolean]>([
  ['modified', 'schema.json', {}, true],
  ['modified', 'web/package.json', {}, true],
  ['modified', 'src/app.js', {}, false],
  ['modified', 'src/app.js', { isTraced: false }, true],
  ['modified', 'src/app.js', { readsGitState: true }, true],
  ['modified', 'models/unread.txt', {}, false],
  ['modified', 'models/unread.txt', { hasUntracedCopies: true }, true],
  ['modified', 'local.json', { hasUntracedCopies: true }, true],
  ['added', 'models/new.txt', {}, true],
  ['deleted', 'local.json', {}, true],
  ['replaced', 'local.json', {}, true],
  ['added', 'lib/plugin.js', {}, true],
  ['added', '.npmrc', {}, true],
  ['added', 'binding.gyp', {}, true],
  ['added', 'test/app.test.js', {}, false],
])('%s %s with %j affects the set-up: %s', (kind, path, overrides, expected) => {
  expect(affectsSetup({ ...INPUTS, ...overrides }, [{ kind, path, isSubmodule: false }])).toBe(expected);
});

test.each(['', '\uFEFF'])(
  'only the scripts that the set-up can reach name its inputs, with the prefix %j',
  (prefix) => {
    const scripts = {
      postinstall: 'run-s gen:*',
      'gen:api': 'generate api.yaml',
      prebuild: 'check flags.txt',
      test: 'node unit.js',
    };
    writeFileSync(join(root, 'package.json'), prefix + JSON.stringify({ scripts, main: 'main.js' }));
    writeFileSync(join(root, 'package-lock.json'), '{"bin": "index.js"}');
    const names = findMentionedNames(root, 'npm ci && npm run build', ['package.json', 'package-lock.json']);
    expect(names.filter((name) => name.includes('.')).sort()).toEqual(['api.yaml', 'flags.txt']);
  },
);

test('neither a comment nor the `test` command of a set-up script names an input', () => {
  writeFileSync(join(root, 'setup.sh'), '# Prepares the app\nif test -f local.json; then cp -r data out; fi\n');
  writeFileSync(join(root, 'package.json'), JSON.stringify({ scripts: { test: 'node unit.js' } }));
  const names = new Set(findMentionedNames(root, 'sh setup.sh', ['setup.sh', 'package.json']));
  const paths = ['local.json', 'data', 'app', 'test', 'unit.js'];
  expect(paths.filter((path) => isMentioned(names, path))).toEqual(['local.json', 'data']);
});

test('any file name that the command quotes is mentioned', () => {
  const fileName = fc.string({ unit: 'grapheme', minLength: 1 }).filter((name) => !name.includes('/'));
  fc.assert(
    fc.property(fileName, (name) =>
      isMentioned(new Set(findMentionedNames(root, `test -e "config/${name}"`, [])), `config/${name}`),
    ),
    { seed: 1 },
  );
});
