import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { createGit } from '../src/adapters/git/git.js';
import { resolveCommands } from '../src/adapters/git/resolve-commands.js';
import { executeProcess } from '../src/adapters/process/execute.js';
import { loadConfig } from '../src/config/config.js';
import { createTestEnvironment, type TestEnvironment } from '../test/support/test-environment.js';
import { printRow } from './harness.js';

interface Project {
  language: string;
  registry: 'npm' | 'Debian';
  packageName: string;
  /** The program that runs the project's tests. */
  tool: string;
  /** A glob for the project's root in the unpacked package. */
  root: string;
  /** The source file to which the agent appends `comment`. */
  sourceFile: string;
  comment: string;
}

const NPM_PROJECT = { language: 'JavaScript', registry: 'npm', tool: 'npm', root: 'package', comment: '//' } as const;

const PROJECTS: Project[] = [
  { ...NPM_PROJECT, packageName: 'fastq@1.17.1', sourceFile: 'queue.js' },
  { ...NPM_PROJECT, packageName: 'split2@4.2.0', sourceFile: 'index.js' },
  {
    language: 'Go',
    registry: 'Debian',
    packageName: 'golang-github-google-uuid-dev',
    tool: 'go',
    root: 'usr/share/gocode/src/github.com/google/uuid',
    sourceFile: 'uuid.go',
    comment: '//',
  },
  {
    language: 'Rust',
    registry: 'Debian',
    packageName: 'librust-strsim-dev',
    tool: 'cargo',
    root: 'usr/share/cargo/registry/strsim-*',
    sourceFile: 'tests/lib.rs',
    comment: '//',
  },
  {
    language: 'Python',
    registry: 'Debian',
    packageName: 'python3-toolz',
    tool: 'pytest',
    root: 'usr/lib/python3/dist-packages',
    sourceFile: 'toolz/recipes.py',
    comment: '#',
  },
];

/** Packages omit the .gitignore of their repositories. */
const IGNORED_FILES = '\nnode_modules\n.nyc_output\ntarget\nCargo.lock\n__pycache__\n';

/** Appends the comment $2 to the file $1, and fails unless the sandbox hides the checkout $3. */
const AGENT_SCRIPT = `#!/bin/sh
case $(cat) in
'{"role":"plan"'*) echo '{"subtasks":[{"goal":"Add a comment"}]}' ;;
'{"role":"review"'*) echo '{"verdict":"approve"}' ;;
*) test ! -r "$3/$1" && echo "$2 End of file." >>"$1" && echo '{"status":"done"}' ;;
esac
`;

/** Downloads `project` and commits it as the base branch of the environment's repository. */
function importProject({ registry, packageName, root }: Project, environment: TestEnvironment): void {
  const directory = join(environment.dir, 'download');
  mkdirSync(directory);
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd: directory, encoding: 'utf8', stdio: 'pipe' }).trim();
  if (registry === 'npm') run('tar', '-xzf', run('npm', 'pack', '--silent', packageName));
  else {
    run('apt-get', 'download', packageName);
    run('dpkg-deb', '--extract', ...readdirSync(directory), '.');
  }
  cpSync(join(directory, run('sh', '-c', `echo ${root}`)), environment.root, { recursive: true });
  appendFileSync(join(environment.root, '.gitignore'), IGNORED_FILES);
  environment.git('add', '.');
  environment.git('commit', '--quiet', `--message=Import ${packageName}`);
  environment.git('push', '--quiet', 'origin', 'main');
}

async function runProject(project: Project): Promise<void> {
  const environment = await createTestEnvironment({ github: true });
  const { dir, root, env } = environment;
  try {
    importProject(project, environment);
    // The toolchains and their configuration are the user's own. The sandbox, set-up and checks are not configured.
    const { HOME: testHome } = env;
    Object.assign(env, { ...process.env, ...env, HOME: process.env.HOME });
    Object.assign(env, { GIT_CONFIG_GLOBAL: `${testHome}/.gitconfig`, FORMAN_CONFIG_DIR: join(dir, 'config') });
    const command = [join(dir, 'agent.sh'), project.sourceFile, project.comment, root];
    environment.write(join(dir, 'agent.sh'), AGENT_SCRIPT, 0o755);
    environment.write('.forman/config.json', JSON.stringify({ tracker: 'stub' }));
    environment.write(join(dir, 'config/config.json'), JSON.stringify({ agent: { kind: 'command', command } }));

    const startTime = performance.now();
    const { output } = await environment.runCli('pull');
    const seconds = (performance.now() - startTime) / 1000;
    const { checks } = await resolveCommands(
      createGit(root, env, executeProcess),
      loadConfig(env, root).settings,
      'main',
      env,
    );
    const isReady = environment.github.listPulls().length === 1 && environment.readState().verdict?.level === 'ready';
    printRow(project.packageName, project.language, isReady ? 'ready' : 'FAILED', seconds, checks.join(', '));
    if (!isReady) {
      console.log(output);
      process.exitCode = 1;
    }
  } finally {
    await environment.close();
  }
}

/** Runs one ticket in each of several public projects, with the default sandbox and the detected commands. */
export async function benchProjects(): Promise<void> {
  printRow('Project', 'Language', 'Result', 'Time', 'Checks');
  for (const project of PROJECTS) {
    const tools = [project.tool, ...(project.registry === 'Debian' ? ['apt-get'] : [])];
    const missingTool = tools.find((name) => !which.sync(name, { nothrow: true }));
    if (missingTool) printRow(project.packageName, project.language, `skipped: ${missingTool} is not installed`);
    else await runProject(project);
  }
}
