import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { waitUntil } from '../../../support/wait.js';
import { leaseWorktree } from '../git/lease-fixture.js';
import { createTreeFixture, SECRET } from './tree-fixture.js';

const INSTALL = 'mkdir -p node_modules/x dist && echo x > node_modules/x/index.js && echo built > dist/out';
const DESCRIBE_TREE = 'find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort; ls -l a.txt | cut -c1-10';

test('npm ci runs again when postinstall has other inputs, and not for a source edit or a new test', async () => {
  const manifest = { name: 'app', scripts: { postinstall: 'node generate.js', test: 'node --test test' } };
  const fixture = await createTreeFixture(
    {
      'package.json': JSON.stringify(manifest),
      'package-lock.json': JSON.stringify({ name: 'app', lockfileVersion: 3, packages: { '': { name: 'app' } } }),
      'generate.js': `const fs = require('fs');
        const parts = [fs.readFileSync('schema.json'), fs.readdirSync('models'), fs.existsSync('override.json')];
        fs.writeFileSync('generated', parts.join(' '));`,
      'schema.json': '1',
      'models/a': '',
      'src/app.js': '',
    },
    { setup: 'npm ci --offline --no-audit' },
  );
  const readGenerated = async (files: Record<string, string>) => [
    await fixture.runCheck(fixture.commitFiles(files), 'cat generated'),
    fixture.getSetupCount(),
  ];
  expect(await readGenerated({})).toEqual(['1 a false', 1]);
  expect(await readGenerated({ 'src/app.js': '2', 'test/app.test.js': '', 'root.test.js': '' })).toEqual([
    '1 a false',
    1,
  ]);
  expect(await readGenerated({ 'schema.json': '2' })).toEqual(['2 a false', 2]);
  expect(await readGenerated({ 'models/b': '' })).toEqual(['2 a,b false', 3]);
  expect(await readGenerated({ 'override.json': '' })).toEqual(['2 a,b true', 4]);
});

test('nothing that a check wrote reaches the next lease, and the set-up does not run again', async () => {
  const fixture = await createTreeFixture({ 'src/b.txt': 'b', 'src/c.txt': 'c' }, { setup: INSTALL });
  const expected = await fixture.runCheck(fixture.start, DESCRIBE_TREE);
  await fixture.runCheck(
    fixture.start,
    `cp -p src/b.txt saved; printf B > src/b.txt; touch -r saved src/b.txt; chmod 400 a.txt; rm src/c.txt
     mkdir -p node_modules/y node_modules/x/.cache locked/inner; mkfifo pipe; git init -q src; chmod 000 locked
     rm -r dist; ln -s src dist; git update-index --skip-worktree src/b.txt`,
  );
  expect(await fixture.runCheck(fixture.start, DESCRIBE_TREE)).toBe(expected);
  expect(fixture.getSetupCount()).toBe(1);
  expect(fixture.warnings).toEqual([]);
});

test('an edited package causes one more set-up, and is restored from a backup after that', async () => {
  const fixture = await createTreeFixture({}, { setup: INSTALL });
  for (const expectedSetupCount of [1, 2, 2]) {
    const script =
      'cd node_modules/x; cat index.js; cp -p index.js ../old; echo y > index.js; touch -r ../old index.js';
    expect(await fixture.runCheck(fixture.start, script)).toBe('x');
    expect(fixture.getSetupCount()).toBe(expectedSetupCount);
  }
});

test('a file whose name is not valid UTF-8 does not outlive its lease', async () => {
  const fixture = await createTreeFixture();
  await fixture.runCheck(fixture.start, `touch "$(printf 'x\\377')" || true`);
  expect(await fixture.runCheck(fixture.start, 'ls')).toBe('a.txt');
});

test('changes that the set-up makes to tracked files apply to every commit that reuses it', async () => {
  const setup = 'echo patched >> a.txt; rm old.txt; chmod 700 src';
  const fixture = await createTreeFixture({ 'old.txt': '', 'src/b.txt': '1' }, { setup });
  const script = 'cat a.txt src/b.txt; test ! -e old.txt; echo check >> a.txt';
  expect(await fixture.runCheck(fixture.start, script)).toBe('one\npatched\n1');
  expect(await fixture.runCheck(fixture.commitFiles({ 'src/b.txt': '2' }), script)).toBe('one\npatched\n2');
  expect(fixture.getSetupCount()).toBe(1);
  expect(await fixture.runCheck(fixture.commitFiles({ 'a.txt': 'two\n' }), script)).toBe('two\npatched\n2');
});

test.each([
  ['git rev-parse HEAD', 2],
  ['git ls-files', 2],
  ['git config core.hooksPath .husky/_', 1],
])('a set-up that runs `%s` has run %d times after two commits', async (command, expectedSetupCount) => {
  const fixture = await createTreeFixture({}, { setup: `${command} > output` });
  for (const commit of [fixture.start, fixture.commitFiles({ 'b.txt': '' })]) await fixture.runCheck(commit, 'true');
  expect(fixture.getSetupCount()).toBe(expectedSetupCount);
});

test('a commit that tracks a path of the set-up output gets a new set-up', async () => {
  const fixture = await createTreeFixture(
    { 'dist/keep': '' },
    { setup: 'test -e dist/"o"ut || echo built > dist/"o"ut' },
  );
  expect(await fixture.runCheck(fixture.start, 'cat dist/out')).toBe('built');
  expect(await fixture.runCheck(fixture.commitFiles({ 'dist/out': 'tracked' }), 'cat dist/out')).toBe('tracked');
});

test('leases that alternate between two sets of inputs share two set-ups, also after a restart', async () => {
  const fixture = await createTreeFixture({}, { setup: 'cat a.txt > output' });
  const branch = fixture.commitFiles({ 'a.txt': 'two' });
  fixture.prewarm(fixture.start);
  for (let round = 0; round < 2; round++) {
    expect(await fixture.runCheck(fixture.start, 'cat output')).toBe('one');
    expect(await fixture.runCheck(branch, 'cat output')).toBe('two');
    await fixture.restartWorker();
  }
  expect(fixture.getSetupCount()).toBe(2);

  fixture.config.settings.hooks.setup = 'echo other > output';
  expect(await fixture.runCheck(branch, 'cat output')).toBe('other');
  expect(await fixture.getPool().trim(0)).toBe(3);
  expect(readdirSync(fixture.poolDirectory)).toEqual([]);
});

test('a set-up that failed or was interrupted leaves no output', async () => {
  const setup = 'echo run >> output; sh ./step';
  const fixture = await createTreeFixture({ step: 'exit 3' }, { setup });
  expect(await fixture.withTree(fixture.start, async (tree) => tree.setupFailure)).toMatchObject({ command: setup });

  const controller = new AbortController();
  const interrupted = fixture.withTree(
    fixture.commitFiles({ step: 'touch started; sleep 60' }),
    async () => {},
    controller.signal,
  );
  await waitUntil(() => existsSync(join(fixture.poolDirectory, '1', 'started')));
  controller.abort();
  await expect(interrupted).rejects.toThrow();
  await fixture.restartWorker();
  expect(await fixture.runCheck(fixture.commitFiles({ step: '' }), 'cat output; test ! -e started')).toBe('run');
});

test('copied files are inputs, and an idle tree holds no secret from them', async () => {
  const setup = 'mkdir deps; cat .env > deps/client; echo plain > deps/other';
  const fixture = await createTreeFixture({ '.gitignore': '.env\n' }, { setup, copyFiles: ['.env'] });
  const findSecretFiles = () => fixture.runShell(`grep -rl ${SECRET} . || true`, fixture.workspace.home);
  const script = 'cat .env deps/client; cp .env leaked; cat .env >> a.txt';
  writeFileSync(join(fixture.root, '.env'), `KEY=${SECRET}\n`);
  for (let round = 0; round < 2; round++) {
    expect(await fixture.runCheck(fixture.start, script)).toBe(`KEY=${SECRET}\nKEY=${SECRET}`);
    expect(findSecretFiles()).toBe('');
  }
  expect(fixture.getSetupCount()).toBe(1);

  // A worker that starts during a lease is the successor of one that crashed.
  await fixture.withTree(fixture.start, async () => {
    await fixture.restartWorker();
    expect(findSecretFiles()).toBe('');
  });
  writeFileSync(join(fixture.root, '.env'), 'KEY=1\n');
  expect(await fixture.runCheck(fixture.start, script)).toBe('KEY=1\nKEY=1');
  writeFileSync(join(fixture.root, '.env'), 'KEY=2\n');
  expect(await fixture.runCheck(fixture.start, script)).toBe('KEY=2\nKEY=2');
});

test("an agent's worktree is set up again when a file that a check tree's set-up read has changed", async () => {
  const setup = 'cat a.txt >> deps';
  const fixture = await createTreeFixture({}, { setup });
  await fixture.runCheck(fixture.start, 'true');
  const pool = await fixture.openPool();
  const haveInputsChanged = (from: string, to: string) =>
    fixture.getPool().haveSetupInputsChanged(fixture.git, from, to);
  const readOutput = async (files: Record<string, string>) => {
    const lease = await leaseWorktree(fixture, { pool, setup, start: fixture.commitFiles(files), haveInputsChanged });
    return lease.runAsAgent('cat deps').finally(lease.release);
  };
  expect(await readOutput({})).toBe('one');
  expect(await readOutput({ 'b.txt': '' })).toBe('one');
  expect(await readOutput({ 'a.txt': 'two' })).toBe('one\ntwo');
});
