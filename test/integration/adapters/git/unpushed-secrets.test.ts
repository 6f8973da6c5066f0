import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { createGit, type Git } from '../../../../src/adapters/git/git.js';
import { assertNoUnpushedSecrets } from '../../../../src/adapters/git/unpushed-secrets.js';
import { executeProcess } from '../../../../src/adapters/process/execute.js';

const SECRET = 'Zq8vK2mXp9LrT4wYb7Nc';
const config = { 'user.name': 'Test', 'user.email': 'test@example.com' };
let git: Git;

async function commitFile(path: string, content: string | Buffer, message = 'Change') {
  writeFileSync(join(git.cwd, path), content);
  await git(['add', '.']);
  await git(['commit', '--message', message], { config });
}

const checkHead = () =>
  assertNoUnpushedSecrets(git, { remote: 'origin', commit: 'HEAD', pushedCommit: undefined }, [SECRET]);

beforeEach(async () => {
  const root = mkdtempSync(join(tmpdir(), 'forman-unpushed-'));
  git = createGit(root, { PATH: process.env.PATH, HOME: root }, executeProcess);
  await git(['init']);
  await commitFile('fixture.txt', `${SECRET}\n`);
  await git(['update-ref', 'refs/remotes/origin/main', 'HEAD']);
});
afterEach(() => rmSync(git.cwd, { recursive: true }));

test('a secret that the file already has on the remote is allowed', async () => {
  await commitFile('fixture.txt', `${SECRET}\nagain ${SECRET}\n`);
  await expect(checkHead()).resolves.toBeUndefined();
});

test('a secret that a later commit removes is refused', async () => {
  await commitFile('a.txt', Buffer.from(SECRET, 'utf16le'));
  await commitFile('a.txt', 'clean');
  await expect(checkHead()).rejects.toThrow('a.txt in commit');
});

test('a secret in a commit message is refused', async () => {
  await commitFile('a.txt', 'clean', `Use ${SECRET}`);
  await expect(checkHead()).rejects.toThrow('The message in commit');
});

test('a secret that a merge commit adds is refused', async () => {
  await git(['switch', '--create', 'side']);
  await commitFile('a.txt', 'side');
  await git(['switch', '--detach', 'origin/main']);
  await commitFile('b.txt', 'main');
  await git(['merge', '--no-commit', 'side'], { config });
  await commitFile('a.txt', SECRET);
  await expect(checkHead()).rejects.toThrow('a.txt in commit');
});
