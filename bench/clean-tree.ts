import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { leaseCleanTree } from '../src/adapters/clean-tree/lease-clean-tree.js';
import { openCheckTreePool } from '../src/adapters/clean-tree/tree-pool.js';
import { createGit } from '../src/adapters/git/git.js';
import { executeProcess } from '../src/adapters/process/execute.js';
import { PROCESS_MARKER_VARIABLE } from '../src/adapters/process/process-marker.js';
import { buildConfinedEnv } from '../src/adapters/sandbox/policy/confined-env.js';
import { writeText } from '../src/adapters/storage/files.js';
import { findWorkspace } from '../src/adapters/storage/workspace.js';
import { loadConfig } from '../src/config/config.js';
import { HAS_SANDBOX } from '../test/support/sandbox.js';
import { collectSamples, computeMedian, printRow } from './harness.js';

const [PACKAGE_COUNT, FILES_PER_PACKAGE, SOURCE_COUNT, SAMPLE_COUNT] = [1500, 20, 1000, 7];
const TARGET_SECONDS = 1;

/** Writes and packs a package, so that `npm ci` installs it without a registry. */
function packDependency(directory: string, root: string): void {
  writeText(join(directory, 'package', 'package.json'), JSON.stringify({ name: 'large', version: '1.0.0' }));
  for (let index = 0; index < PACKAGE_COUNT * FILES_PER_PACKAGE; index++) {
    const packagePath = `module-${Math.floor(index / FILES_PER_PACKAGE)}/${index % 2 ? 'lib' : 'dist'}`;
    writeText(join(directory, 'package', packagePath, `${index}.js`), `module.exports = ${index};\n`);
  }
  execFileSync('tar', ['-czf', join(root, 'large.tgz'), '-C', directory, 'package']);
}

/** Measures the time from the request for a clean tree until a check can start, with 30,000 installed files. */
export async function benchCleanTree(): Promise<void> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'forman-clean-tree-')));
  try {
    await measureLeases(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

async function measureLeases(directory: string): Promise<void> {
  const root = join(directory, 'app');
  const ambient = { PATH: process.env.PATH, HOME: directory, FORMAN_HOME: join(directory, 'state') };
  const git = createGit(root, ambient, executeProcess);
  mkdirSync(root);
  packDependency(directory, root);
  writeText(join(root, 'package.json'), JSON.stringify({ name: 'app', dependencies: { large: 'file:large.tgz' } }));
  writeText(join(root, '.npmrc'), 'offline=true\naudit=false\nupdate-notifier=false\n');
  execFileSync('npm', ['install', '--package-lock-only'], { cwd: root, env: ambient });
  for (let index = 0; index < SOURCE_COUNT; index++) writeText(join(root, `src/${index % 50}/${index}.js`), '');
  await git(['init']);
  let commitCount = 0;
  const commitEdit = async (): Promise<string> => {
    writeText(join(root, 'src/0/0.js'), `// ${++commitCount}\n`);
    writeText(join(root, `test/${commitCount}.test.js`), '');
    await git(['add', '.']);
    await git(['commit', '-m', 'Edit'], { config: { 'user.name': 'bench', 'user.email': 'bench@example.invalid' } });
    return git(['rev-parse', 'HEAD']);
  };

  const config = loadConfig(ambient, root);
  config.settings.sandbox.enabled = HAS_SANDBOX;
  const workspace = await findWorkspace(root, ambient);
  const openPool = () => openCheckTreePool(join(workspace.dir, 'checks'), console.error);
  let setupCount = 0;
  const options = {
    git,
    workspace,
    config,
    pool: await openPool(),
    env: { ...buildConfinedEnv(config), [PROCESS_MARKER_VARIABLE]: `${directory}.` },
    variables: {},
    signal: new AbortController().signal,
    redact: (text: string) => text,
    getSecrets: () => [],
    log: () => setupCount++,
    warn: console.error,
  };

  async function timeLease(commit: string, isRestart = false): Promise<number> {
    const startTime = performance.now();
    if (isRestart) options.pool = await openPool();
    return leaseCleanTree(options, commit, async (tree) => {
      const seconds = (performance.now() - startTime) / 1000;
      const check = 'test -e node_modules/large/module-0 && mkdir node_modules/.cache && echo edit >> src/1/1.js';
      const { passed, output } = tree.setupFailure ?? (await tree.runCommand(check));
      if (!passed) throw new Error(`The tree of ${commit} is not clean: ${output}`);
      return seconds;
    });
  }

  async function printScenario(name: string, sampleCount: number, measure: () => Promise<number>): Promise<number> {
    setupCount = 0;
    const samples = await collectSamples(sampleCount, measure);
    printRow(name, computeMedian(samples), Math.max(...samples), String(setupCount));
    return computeMedian(samples);
  }

  const start = await commitEdit();
  printRow('clean tree, 30,000 files', 'median', 'slowest', 'set-ups');
  await printScenario('first lease, with npm ci', 1, () => timeLease(start));
  const cachedScenarios = {
    'same commit': () => timeLease(start),
    'a source edit and a new test': async () => timeLease(await commitEdit()),
    'after a worker restart': () => timeLease(start, true),
  };
  for (const [name, measure] of Object.entries(cachedScenarios)) {
    const seconds = await printScenario(name, SAMPLE_COUNT, measure);
    if (setupCount > 0 || seconds > TARGET_SECONDS) {
      console.error(`"${name}" missed the target of ${TARGET_SECONDS} s without a set-up.`);
      process.exitCode = 1;
    }
  }
}
