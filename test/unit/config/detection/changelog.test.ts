import { expect, test } from '@jest/globals';
import type { BranchChanges } from '../../../../src/adapters/changelog/branch-changes.js';
import { planChangesetEdits } from '../../../../src/adapters/changelog/changeset.js';
import {
  detectChangelogConvention,
  findUnreleasedChangelog,
} from '../../../../src/config/detection/conventions/changelog.js';
import { formatFragment, getFragmentPath } from '../../../../src/domain/changelog/fragment.js';
import { isDocumentationFile } from '../../../../src/domain/verification/test-files.js';
import { createContext, type FileContents } from './fixtures.js';

const ENTRY = { ticket: 'ABC-42', type: 'fix', summary: 'Close it.' } as const;
const STAMP = { id: '0123456789abcdef', time: '2030-01-01T00:00:00.000Z' };

test.each<[FileContents, string, string | null]>([
  [
    { 'pyproject.toml': '[tool.towncrier]\npackage = "app"\npackage_dir = "src"' },
    'src/app/newsfragments/+abc-42.bugfix.rst',
    'Close it.\n',
  ],
  [
    {
      'towncrier.toml': '[tool.towncrier]\ndirectory = "changes/"\n[tool.towncrier.fragment.fixed]',
      'changes/X-1.fixed.md': '',
    },
    'changes/ABC-42.fixed.md',
    'Close it.\n',
  ],
  [{ 'changelog.d/12.feature': 'Add it.' }, 'changelog.d/+abc-42.bugfix', 'Close it.\n'],
  [
    { '.changie.yaml': 'kinds:\n- label: Added\n- label: Fixed' },
    '.changes/unreleased/abc-42.yaml',
    `kind: Fixed\nbody: Close it.\ntime: ${STAMP.time}\n`,
  ],
  [{ 'pyproject.toml': '[tool.scriv]\nformat = "md"' }, 'changelog.d/abc-42.md', '### Fixed\n\n- Close it.\n'],
  [{ 'changelog.d/scriv.ini': '[scriv]' }, 'changelog.d/abc-42.rst', 'Fixed\n-----\n\n- Close it.\n'],
  [{ 'releasenotes/notes/a.yaml': '' }, `releasenotes/notes/abc-42-${STAMP.id}.yaml`, '---\nfixes:\n  - Close it.\n'],
  [{ 'changelog.d/README.md': '# Notes', 'changelog.d/a.md': '- Add it.' }, 'changelog.d/abc-42.md', '- Close it.\n'],
  [{ 'changelogs/fragments/a.yml': 'bugfixes: []' }, 'changelogs/fragments/abc-42.yml', null],
])('the repository %j gets the fragment %s', (contents, path, text) => {
  const convention = detectChangelogConvention(createContext(contents).files);
  if (!convention) throw new Error('No changelog convention was detected.');
  expect([getFragmentPath(convention, ENTRY, STAMP), formatFragment(convention, ENTRY, STAMP, [])]).toEqual([
    path,
    text,
  ]);
  expect(isDocumentationFile(path)).toBe(true);
});

test.each<FileContents>([
  { 'news/launch.md': 'A post.', 'changes/index.js': '' },
  { 'towncrier.toml': '[tool.towncrier]\ndirectory = "../notes"' },
])('the repository %j keeps no fragments', (contents) => {
  expect(detectChangelogConvention(createContext(contents).files)).toBeNull();
});

test('a changelog counts only if it has a section for unreleased changes', () => {
  const findPath = (text: string) => findUnreleasedChangelog(createContext({ 'Changelog.md': text }).files);
  expect(['# Log\n## [Unreleased]\n', '# Log\n## 1.0.0\n'].map(findPath)).toEqual(['Changelog.md', null]);
});

const MONOREPO = {
  '.changeset/config.json': '{"ignore": ["@x/internal-*"]}',
  'package.json': '{}',
  'pnpm-workspace.yaml': 'packages: ["p/*"]',
  'p/a/package.json': '{"name": "@x/a", "version": "1.0.0"}',
  'p/b/package.json': '{"name": "b", "version": "1.0.0"}',
  'p/demo/package.json': '{"name": "demo", "version": "1.0.0", "private": true}',
  'p/tool/package.json': '{"name": "@x/internal-tool", "version": "1.0.0"}',
};
const formatChangeset = (releases: string, summary = 'Close it.') => `---\n${releases}\n---\n\n${summary}\n`;

test.each<[string, FileContents, Partial<BranchChanges>, Record<string, string | null>]>([
  [
    'only released packages are named',
    {},
    { paths: ['p/a/a.js', 'p/b/README.md', 'p/demo/a.js', 'p/tool/a.js', 'a.js'] },
    { new: formatChangeset('"@x/a": patch') },
  ],
  [
    'a change that needs no release gets an empty one',
    {},
    { paths: ['p/a/a.test.js', 'p/demo/a.js'] },
    { new: '---\n---\n' },
  ],
  ['an ignored package needs none', {}, { paths: ['p/tool/a.js', 'a.js'] }, {}],
  ['a deleted one is not restored', {}, { paths: ['p/a/a.js'], hadFragment: true }, {}],
  [
    'a fix that first changes a package adds one',
    {},
    { paths: ['p/b/a.js'], isBuild: false },
    { new: formatChangeset('"b": patch') },
  ],
  [
    'the quotes are those of Prettier',
    { '.prettierrc': 'singleQuote: true' },
    { paths: ['p/b/a.js'] },
    { new: formatChangeset("'b': patch") },
  ],
  [
    'a later commit adds its package',
    { old: formatChangeset('b: major', 'Text.') },
    { paths: ['p/a/a.js', 'p/b/a.js'], earlierFragments: ['old'], isBuild: false },
    { old: formatChangeset('"@x/a": patch\n"b": major', 'Text.') },
  ],
  [
    "an agent's valid one is kept",
    { own: formatChangeset('b: minor', 'Text.') },
    { paths: ['p/a/a.js', 'own'], addedFragments: ['own'] },
    {},
  ],
  [
    'a wrong package name is corrected',
    { own: formatChangeset('a: minor', 'Text.') },
    { paths: ['p/a/a.js', 'own'], addedFragments: ['own'] },
    { own: formatChangeset('"@x/a": patch', 'Text.') },
  ],
  [
    'those of two tasks are combined',
    { old: formatChangeset('"@x/a": patch\nb: patch'), own: formatChangeset('b: minor', 'Text.') },
    { paths: ['own'], earlierFragments: ['old'], addedFragments: ['own'] },
    { old: formatChangeset('"@x/a": patch\n"b": minor', 'Text.'), own: null },
  ],
])('changesets: %s', (_, contents, changes, expected) => {
  const { files } = createContext({ ...MONOREPO, ...contents });
  const defaults = {
    entry: ENTRY,
    paths: [],
    earlierFragments: [],
    addedFragments: [],
    hadFragment: false,
    isBuild: true,
    newPath: 'new',
  };
  expect(Object.fromEntries(planChangesetEdits({ files, ...defaults, ...changes }))).toEqual(expected);
});
