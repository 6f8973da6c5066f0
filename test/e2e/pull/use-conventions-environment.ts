import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { useTestEnvironment } from '../../support/use-test-environment.js';

export const NODE_MODULES = resolve('node_modules');
const FILES = {
  '.gitignore': 'node_modules\n',
  'package.json': '{"name": "root", "private": true, "workspaces": ["packages/*"]}',
  'packages/core/package.json': '{"name": "@acme/core", "version": "1.0.0"}',
  'packages/cli/package.json': '{"name": "@acme/cli", "version": "1.0.0"}',
  'packages/site/package.json': '{"name": "site", "version": "1.0.0", "private": true}',
  '.changeset/config.json': '{"baseBranch": "main", "ignore": ["site"]}',
  'commitlint.config.mjs': `export default {
    extends: ['@commitlint/config-conventional'],
    rules: { 'header-max-length': [2, 'always', 64], 'signed-off-by': [2, 'always', 'Signed-off-by:'] },
  };`,
  '.github/Pull_Request_Template.md':
    '\uFEFF## Description\r\n\r\nFixes #\r\n\r\n## Checklist\r\n\r\n- [ ] I added a changeset\r\n- [ ] I signed the CLA\r\n',
};

/** Creates a repository that uses commitlint, changesets and a pull request template, with `ticket` as T-1. */
export async function useConventionsEnvironment(ticket: object) {
  const testEnv = await useTestEnvironment({
    github: true,
    files: FILES,
    tickets: [ticket],
    settings: { checks: ['test -d packages'], sandbox: { readable: [NODE_MODULES] } },
  });
  const { git, root } = testEnv;
  symlinkSync(NODE_MODULES, join(root, 'node_modules'));
  const runTool = (name: string, ...args: string[]) =>
    execFileSync(join(NODE_MODULES, '.bin', name), args, { cwd: root, env: testEnv.env, encoding: 'utf8' });
  /** Returns the subjects and the releases of the ticket's branch. Throws if either tool rejects it. */
  const checkBranch = (id: string) => {
    git('fetch', '--quiet');
    git('checkout', '--quiet', '--detach', `origin/${testEnv.readState(id).branch}`);
    runTool('commitlint', '--strict', '--from=main');
    runTool('changeset', 'status', '--since=main', '--output=../status.json');
    const subjects = git('log', '--format=%s', 'main..').split('\n').sort();
    git('checkout', '--quiet', 'main');
    return { subjects, changesets: JSON.parse(testEnv.read('../status.json')).changesets };
  };
  return { testEnv, checkBranch };
}
