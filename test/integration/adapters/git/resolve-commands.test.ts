import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createGit } from '../../../../src/adapters/git/git.js';
import { resolveCiCoverage, resolveCommands } from '../../../../src/adapters/git/resolve-commands.js';
import { executeProcess } from '../../../../src/adapters/process/execute.js';
import { diagnoseCi } from '../../../../src/client/setup/diagnose-ci.js';
import { settingsSchema } from '../../../../src/config/schema.js';
import { createRepositoryFixture } from './repository-fixture.js';

const DEFAULT_SETTINGS = settingsSchema.parse({});

/** Commits a project whose files have a BOM, CRLF and an invalid byte, and then deletes it from the checkout. */
function commitProject() {
  const fixture = createRepositoryFixture();
  const { root, runShell, tempDirectory } = fixture;
  mkdirSync(join(root, '.github/workflows'), { recursive: true });
  const workflow =
    '\uFEFFon: push\r\njobs:\r\n  lint:\r\n    steps:\r\n      - run: |\r\n          actionlint \\\r\n            -oneline\r\n';
  writeFileSync(join(root, '.github/workflows/ci.yml'), workflow);
  writeFileSync(join(root, 'manifest.json'), '\uFEFF{"scripts": {"test": "node --test"}}\r\n');
  writeFileSync(join(root, 'setup.cfg'), Buffer.from('# \xe9\n', 'latin1'));
  runShell('ln -s manifest.json package.json; git add .; git commit -qm Project; git rm -qr .');
  const binDirectory = join(tempDirectory, 'bin');
  mkdirSync(binDirectory);
  return { ...fixture, binDirectory, commit: fixture.getHead() };
}

test('commands come from the commit, and git runs again only when a program that they need is installed', async () => {
  const { root, env, commit, binDirectory } = commitProject();
  let processCount = 0;
  const git = createGit(root, env, (options) => {
    processCount++;
    return executeProcess(options);
  });
  const resolveChecks = async (settings = DEFAULT_SETTINGS) =>
    (await resolveCommands(git, settings, commit, { PATH: binDirectory })).checks;

  expect(await resolveChecks(settingsSchema.parse({ checks: ['true'], hooks: { setup: '' } }))).toEqual(['true']);
  expect(processCount).toBe(0);
  expect(await resolveChecks()).toEqual(['npm test']);
  processCount = 0;
  expect(await resolveChecks()).toEqual(['npm test']);
  expect(processCount).toBe(0);
  writeFileSync(join(binDirectory, 'actionlint'), '', { mode: 0o755 });
  expect(await resolveChecks()).toEqual(['actionlint -oneline', 'npm test']);
  expect(processCount).toBe(1);
});

test('doctor names each uncovered CI step with its reason and the settings that add it', async () => {
  const { git, commit, binDirectory } = commitProject();
  const coverage = await resolveCiCoverage(git, DEFAULT_SETTINGS, commit, { PATH: binDirectory });
  expect(diagnoseCi(coverage, true, (text) => text)).toEqual([
    { topic: 'CI', level: 'ok', detail: expect.stringContaining('cover 0 of 1 CI step.') },
    {
      topic: 'CI',
      level: 'warn',
      detail: expect.stringMatching(/^Not covered: `actionlint -oneline` .* provides actionlint\.$/),
      remedy: expect.stringContaining('"hooks.setup"'),
      ci_step: {
        ...{ file: '.github/workflows/ci.yml', job: 'lint', step: '', command: 'actionlint -oneline' },
        ...{ reason: 'missing_tool', settings: ['hooks.setup', 'checks'] },
      },
    },
  ]);
});
