import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { type AddedFiles, findUnexpectedFiles } from '../../../../src/domain/verification/unexpected-files.js';

const findFiles = (addedPaths: string[], overrides: Partial<AddedFiles> = {}) =>
  findUnexpectedFiles({
    addedPaths,
    declaredPaths: [],
    ticketText: '',
    basePaths: ['package.json', 'src/a.js'],
    ...overrides,
  });
const createPaths = (count: number, pattern: string): string[] =>
  Array.from({ length: count }, (_, index) => pattern.replace('#', String(index)));

const DEBRIS =
  `npm-debug.log src/a.js.orig src/a.js.rej test/a.test.js.bak coverage/lcov.info dist/a.js node_modules/a/index.js
  .venv/bin/python src/__pycache__/a.pyc .pytest_cache/README.md scratch.js tmp_check.py debug.js .DS_Store`.split(
    /\s+/,
  );
const ORDINARY =
  `src/b.js src/debug.js src/build/plan.js src/cache/store.js test/b.test.js test/fixtures/server.log template.js
  src/__snapshots__/a.snap package-lock.json migrations/002_users.sql docs/b.md temperature.py`.split(/\s+/);

test('debris is flagged among ordinary undeclared files, even in a declared directory', () => {
  const property = fc.property(
    fc.subarray(DEBRIS),
    fc.shuffledSubarray(ORDINARY),
    fc.subarray(['src', '.', '**/*']),
    (debris, ordinary, declaredPaths) => {
      const result = findFiles([...ordinary, ...debris], { declaredPaths });
      expect(result?.count ?? 0).toBe(debris.length);
      expect(debris).toEqual(expect.arrayContaining(result?.examples ?? []));
    },
  );
  fc.assert(property, { seed: 16 });
});

test.each(['junk/#.txt', 'file-#', 'src/generated/#.js', 'test/out/#.json'])(
  '1,300 files like %s are flagged',
  (pattern) => {
    const result = findFiles([...createPaths(1300, pattern), 'z.log'], { declaredPaths: ['src/', '*.md'] });
    expect(result).toMatchObject({ count: 1301, examples: expect.arrayContaining(['z.log']) });
    expect(result?.examples).toHaveLength(10);
  },
);

test.each<Partial<AddedFiles>>([
  { declaredPaths: ['./icons/'] },
  { declaredPaths: ['icons\\*.{svg,png}'] },
  { ticketText: 'Import the set into icons/.' },
  { basePaths: createPaths(400, 'icons/old-#.svg') },
])('many files are expected with %#', (overrides) => {
  expect(findFiles(createPaths(300, 'icons/#.svg'), overrides)).toBeNull();
});

test('output is expected if the base tracks its kind, or the plan or the ticket names it', () => {
  expect(findFiles(['dist/b.js'], { basePaths: ['dist/a.js'] })).toBeNull();
  expect(findFiles(['dist/b.js', 'debug.js'], { declaredPaths: ['dist', 'debug.js'] })).toBeNull();
  expect(findFiles(['examples/sample.log'], { ticketText: 'Add sample.log.' })).toBeNull();
  expect(findFiles(['build/a.js'], { ticketText: 'Fix the build.' })?.count).toBe(1);
});
