import { expect, test } from '@jest/globals';
import { isCovered, listCoverageKeys } from '../../../src/domain/changelog/coverage.js';

const createChange = (path: string) => ({
  convention: { directory: '.changeset' },
  entry: { type: 'feat' as const },
  paths: [path],
});

test.each([
  ['libs/core/a.js', 'libs/core/lib/b.js', true],
  ['libs/core/a.js', 'libs/core/plugin/b.js', false],
  ['libs/core/a.test.js', 'libs/core/a.js', false],
  ['libs/core/a.js', 'libs/core/new/package.json', false],
  ['.changeset/a.md', '.changeset/b.md', false],
])('after a change to %s, one to %s is covered: %s', (earlierPath, path, expected) => {
  const packageDirectories = ['libs/core/plugin', 'libs/core'];
  const keys = listCoverageKeys(createChange(earlierPath), packageDirectories);
  expect(isCovered(createChange(path), { packageDirectories, keys })).toBe(expected);
});
