import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { testWithTool } from '../../../support/required-tools.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { hasLfs } from '../git/repository-fixture.js';
import { createTreeFixture } from './tree-fixture.js';

test("the configuration of the user's checkout does not change the tree", async () => {
  const fixture = await createTreeFixture({ 'lib/b.txt': '$Id$\n', 'lib/c.txt': 'original\n' });
  fixture.runShell('ln -s a.txt link');
  const commit = fixture.commitFiles({});
  fixture.runShell(`git tag v1; git update-index --skip-worktree a.txt
    git replace $(git rev-parse HEAD:lib/c.txt) $(echo replaced | git hash-object -w --stdin)
    git sparse-checkout set other; git config core.autocrlf true; git config core.symlinks false
    echo '* ident text eol=crlf' > .git/info/attributes; echo stray > .git/info/exclude
    echo '* ident' > ../attributes; git config core.attributesFile "$PWD/../attributes"`);
  const script = `rm lib/b.txt; git checkout -q lib/b.txt; cat link lib/b.txt lib/c.txt | tr '\\r' R; test -L link
    git show HEAD:lib/c.txt; git describe --tags; touch stray; git status --porcelain`;
  expect(await fixture.runCheck(commit, script)).toBe('one\n$Id$\noriginal\noriginal\nv1\n?? stray');
});

test('git sees no change in a tree whose set-up was traced, and follows it to another commit', async () => {
  const fixture = await createTreeFixture({ 'lib/b.txt': '' }, { setup: 'true' });
  fixture.runShell('git rm -qr lib');
  const next = fixture.commitFiles({ lib: 'now a file' });
  for (const commit of [fixture.start, next, fixture.start])
    expect(await fixture.runCheck(commit, 'git diff-index --name-only HEAD; git status -s; git rev-parse HEAD')).toBe(
      commit,
    );
  expect(fixture.getSetupCount()).toBe(1);
});

test('committed attributes apply to files that the commit does not change', async () => {
  const fixture = await createTreeFixture();
  const script = "tr '\\r' R < a.txt";
  expect(await fixture.runCheck(fixture.start, script)).toBe('one');
  expect(await fixture.runCheck(fixture.commitFiles({ '.gitattributes': '*.txt eol=crlf\n' }), script)).toBe('oneR');
});

test('variables that point into the checkout do not reach its files', async () => {
  const fixture = await createTreeFixture({ '.gitignore': 'node_modules\n', 'src/b.txt': '' });
  const { root, config } = fixture;
  fixture.runShell('mkdir -p node_modules/.bin; cd node_modules/.bin; echo true > only-here; chmod +x only-here');
  Object.assign(config.ambient, {
    PATH: `${root}/node_modules/.bin:${config.ambient.PATH}`,
    PYTHONPATH: join(root, 'src'),
    VIRTUAL_ENV: join(root, '.venv'),
  });
  const script = 'only-here 2>/dev/null || echo missing; test "$PYTHONPATH" = "$PWD/src"; test -z "$VIRTUAL_ENV"';
  expect(await fixture.runCheck(fixture.start, script)).toBe('missing');
});

testWithTool('bubblewrap', HAS_SANDBOX)('a package in a parent directory of the tree cannot be imported', async () => {
  const fixture = await createTreeFixture();
  fixture.runShell('mkdir -p ../node_modules/x; touch ../node_modules/x/index.js');
  await expect(fixture.runCheck(fixture.start, `node -e 'require("x")'`)).rejects.toThrow("Cannot find module 'x'");
});

test('a submodule is checked out, restored after an edit, and follows the commit', async () => {
  const fixture = await createTreeFixture({}, { setup: 'touch sub/built' });
  const commitInSubmodule = (text: string) => `echo ${text} > s.txt; git add .; git commit -qm ${text}`;
  fixture.runShell(`(git init -q ../sub; cd ../sub; ${commitInSubmodule('first')})
    git remote add origin "$PWD"; git submodule -q add ../sub sub`);
  const first = fixture.commitFiles({});
  const script = 'cat sub/s.txt sub/built; test ! -e sub/stray; touch sub/stray; git -C sub log -1 --format=%s';
  expect(await fixture.runCheck(first, script)).toBe('first\nfirst');
  expect(await fixture.runCheck(first, `${script}; echo edited > sub/s.txt`)).toBe('first\nfirst');
  expect(fixture.getSetupCount()).toBe(1);
  expect(await fixture.runCheck(first, script)).toBe('first\nfirst');
  fixture.runShell(`(cd ../sub; ${commitInSubmodule('second')}); git -C sub pull -q`);
  expect(await fixture.runCheck(fixture.commitFiles({}), script)).toBe('second\nsecond');
});

testWithTool('git-lfs', hasLfs)('Git LFS files have their content, also after a checkout by a check', async () => {
  const fixture = await createTreeFixture();
  fixture.runShell('git lfs install --local --skip-repo; git lfs track "*.bin"');
  const commit = fixture.commitFiles({ 'data.bin': 'large\n' });
  const script = 'cat data.bin; rm data.bin; git checkout -q data.bin; cat data.bin; git status -s';
  for (let round = 0; round < 2; round++) expect(await fixture.runCheck(commit, script)).toBe('large\nlarge');
});

test('a partial, shallow clone fetches the files that it lacks', async () => {
  const fixture = await createTreeFixture({ 'lib/b.txt': 'fetched' });
  fixture.runShell(
    `mv "my app" origin; git -C origin config uploadpack.allowFilter true
     git clone -q --filter=blob:none --depth=1 --sparse "file://$PWD/origin" "my app"`,
    fixture.tempDirectory,
  );
  expect(await fixture.runCheck(fixture.start, 'git log --format=%s; cat lib/b.txt')).toBe('Change\nfetched');
});
