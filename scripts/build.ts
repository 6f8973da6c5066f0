import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const BUILD_ID_FILE = 'build-id';

const listFiles = (directory: string): string[] =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .map((name) => join(directory, name))
    .filter((path) => statSync(path).isFile());

/** Hashes every input of the build. */
const computeBuildId = (): string =>
  [...listFiles('src'), ...listFiles('scripts'), 'package.json', 'package-lock.json', 'tsconfig.json']
    .filter((path) => existsSync(path))
    .sort()
    .reduce((hash, path) => hash.update(path).update(readFileSync(path)), createHash('sha256'))
    .digest('hex')
    .slice(0, 12);

const buildId = computeBuildId();
const buildIdPath = join('dist', BUILD_ID_FILE);
if (existsSync(buildIdPath) && readFileSync(buildIdPath, 'utf8') === buildId) process.exit(0);

// Imported after the check, because loading them takes a second.
const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
const { buildSettingsJsonSchema } = await import('../src/config/settings.js');
const { bundlePage, bundlePrograms, bundleTestHooks } = await import('./bundle.js');
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const bundleWorkflows = (entryPath: string, interceptorPath: string, failureConverterPath?: string) =>
  bundleWorkflowCode({
    workflowsPath: resolve(entryPath),
    workflowInterceptorModules: [resolve(interceptorPath)],
    failureConverterPath: failureConverterPath && resolve(failureConverterPath),
    logger: new DefaultLogger('ERROR'),
    // The default template embeds absolute paths of the build machine.
    webpackConfigHook: (config) => ({
      ...config,
      // Omit the source text, which is most of the bundle and which every worker would parse at startup.
      devtool: 'inline-nosources-source-map',
      output: { ...config.output, devtoolModuleFilenameTemplate: '[resource-path]' },
    }),
  });

// Build into a temporary directory and rename it, so that a failed build leaves `dist` intact.
const outputDirectory = `dist.${process.pid}`;
try {
  const [, workflows, version1Workflows] = await Promise.all([
    bundlePrograms(outputDirectory, { version, id: buildId }),
    bundleWorkflows(
      'src/workflows/index.ts',
      'src/workflows/authentication/interceptors.ts',
      'src/workflows/failure-converter.ts',
    ),
    bundleWorkflows('src/migration/version-1/workflows.generated.js', 'src/migration/version-1/capture-state.ts'),
    bundlePage(join(outputDirectory, 'board')),
    bundleTestHooks(join(outputDirectory, 'test-hooks')),
  ]);
  writeFileSync(join(outputDirectory, 'workflows.js'), workflows.code);
  writeFileSync(join(outputDirectory, 'workflows-version-1.js'), version1Workflows.code);
  writeFileSync(join(outputDirectory, BUILD_ID_FILE), buildId);
  chmodSync(join(outputDirectory, 'forman.cjs'), 0o755);
  rmSync('dist', { recursive: true, force: true });
  renameSync(outputDirectory, 'dist');
} finally {
  rmSync(outputDirectory, { recursive: true, force: true });
}
writeFileSync('forman.schema.json', `${JSON.stringify(buildSettingsJsonSchema(), null, 2)}\n`);
