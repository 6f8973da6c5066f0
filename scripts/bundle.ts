import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';

/**
 * The modules of frequently used commands. They are bundled into one CommonJS file with the entry point, because Node
 * 20 takes longer to link twenty small ES modules than to run `forman status`.
 */
const FREQUENT_COMMAND_PATTERN = /src\/cli\/commands\/(status|inbox|logs|pull|run-control|answer|backlog)\.ts$/;

/** Marks all other dynamic imports as external and adds them to `entries`, the entry points of the ES module build. */
function createExternalizePlugin(entries: Record<string, string>): Plugin {
  return {
    name: 'externalize-dynamic-imports',
    setup(plugin) {
      plugin.onResolve({ filter: /./ }, async ({ kind, path, resolveDir }) => {
        if (kind !== 'dynamic-import') return undefined;
        const resolved = await plugin.resolve(path, { kind: 'import-statement', resolveDir });
        if (resolved.external || FREQUENT_COMMAND_PATTERN.test(resolved.path)) return undefined;
        const name = relative('.', resolved.path)
          .replace(/\.\w+$/, '')
          .replace(/\W+/g, '-');
        entries[name] = resolved.path;
        return { path: `./${name}.js`, external: true };
      });
    },
  };
}

/** Removes zod's unused locales, which are half of its size and are bundled when a dependency imports all of zod. */
const zodEnglishOnlyPlugin: Plugin = {
  name: 'zod-english-only',
  setup: (plugin) =>
    plugin.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};

/**
 * Rewrites the SDK's protobuf definitions, which every process that uses the SDK loads and links. It removes the unused
 * Cloud Operations API, which is a third of them, and replaces the object literal with `JSON.parse`, which is faster.
 */
function compactProtobufModule(source: string): string {
  return source.replace(/(?<=\.addJSON\()\{.*\}(?=\);)/s, (literal) => {
    const definitions = JSON.parse(literal);
    delete definitions.temporal.nested.api.nested.cloud;
    return `JSON.parse(${JSON.stringify(JSON.stringify(definitions))})`;
  });
}

const TEMPORAL_WORKER_LIB = 'node_modules/@temporalio/worker/lib';

/**
 * Allows bundling the Temporal SDK, whose several hundred files are a large part of the worker's startup time. Two of
 * its modules load binaries relative to `__dirname`, which is redirected to their installed directories.
 */
const temporalSdkPlugin: Plugin = {
  name: 'temporal-sdk',
  setup(plugin) {
    plugin.onResolve({ filter: /^@temporalio\// }, ({ kind, path }) =>
      kind === 'dynamic-import'
        ? { errors: [{ text: `Import ${path} through src/engine/temporal-*-sdk.ts, which keeps its named exports.` }] }
        : undefined,
    );
    // Only the build script bundles workflows, and that module imports webpack.
    plugin.onResolve({ filter: /^\.\/(workflow\/)?bundler\.js$/ }, () => ({ external: true }));
    // After this path fails to resolve from `dist`, the SDK loads the addon relative to `__dirname`.
    plugin.onResolve({ filter: /^\.\/releases\/.*\.node$/ }, () => ({ external: true }));
    plugin.onLoad({ filter: /@temporalio\/proto\/protos\/json-module\.js$/ }, ({ path }) => ({
      contents: compactProtobufModule(readFileSync(path, 'utf8')),
    }));
    plugin.onLoad({ filter: /(@temporalio\/core-bridge\/common|source-map\/lib\/read-wasm)\.js$/ }, ({ path }) => {
      const [, packageName, directory = ''] = /.*node_modules\/((?:@[^/]+\/)?[^/]+)(\/.+)?\/[^/]+$/.exec(path) ?? [];
      const resolveManifest = `require.resolve('${packageName}/package.json', { paths: [require.resolve('@temporalio/worker')] })`;
      const installedDirectory = `(require('node:path').dirname(${resolveManifest}) + '${directory}')`;
      return { contents: readFileSync(path, 'utf8').replaceAll('__dirname', installedDirectory) };
    });
  },
};

/** Bundles the Node programs into `outdir`: the CLI, the worker, the process supervisor and the demo agent. */
export async function bundlePrograms(outdir: string, buildInfo: object): Promise<void> {
  const sharedOptions = {
    outdir,
    bundle: true,
    platform: 'node',
    target: 'node20',
    // Prefer ES modules, which allow tree shaking.
    mainFields: ['module', 'main'],
    // These packages load native code or executables from their own directories.
    external: ['@anthropic-ai/claude-agent-sdk', 'fs-native-extensions', 'open'],
    logLevel: 'warning',
  } satisfies BuildOptions;
  const FORMAN_BUILD = JSON.stringify(buildInfo);
  const entries = {
    worker: 'src/worker/main.ts',
    'failure-converter': 'src/workflows/failure-converter.ts',
    'temporal-ui': 'src/engine/ui/main.ts',
    supervisor: 'src/adapters/process/supervisor-main.ts',
    'agent-crash-handler': 'src/adapters/agent/command/crash-handler-main.ts',
    'demo-agent': 'src/cli/demo/agent.ts',
    // The Temporal SDK locates these two with `require.resolve`, so their names must not change.
    'workflow-worker-thread': `${TEMPORAL_WORKER_LIB}/workflow/workflow-worker-thread.js`,
    'workflow-log-interceptor': `${TEMPORAL_WORKER_LIB}/workflow-log-interceptor.js`,
  };
  await build({
    ...sharedOptions,
    entryPoints: { forman: 'src/cli/main.ts' },
    format: 'cjs',
    minify: true,
    // Bundle the lock library, whose fifteen files are slow to load. It locates its native addon relative to
    // `__filename`.
    external: sharedOptions.external.filter((name) => name !== 'fs-native-extensions'),
    banner: { js: "'use strict'; const lockLibrary = require.resolve('fs-native-extensions');" },
    outExtension: { '.js': '.cjs' },
    define: { FORMAN_BUILD, 'import.meta.dirname': '__dirname', __filename: 'lockLibrary' },
    plugins: [temporalSdkPlugin, createExternalizePlugin(entries)],
  });
  await build({
    ...sharedOptions,
    entryPoints: entries,
    format: 'esm',
    splitting: true,
    plugins: [zodEnglishOnlyPlugin, temporalSdkPlugin],
    // CommonJS packages expect `__filename` and `require`.
    define: { FORMAN_BUILD, __filename: 'import.meta.filename' },
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
  });
}

/** Bundles the hooks that run inside checks. The project's own Node loads them, and it may be older than forman's. */
export async function bundleTestHooks(outdir: string): Promise<void> {
  const bundleHooks = (names: string[], format: 'cjs' | 'esm'): Promise<unknown> =>
    build({
      entryPoints: names.map((name) => `src/adapters/test-runner/hooks/${name}`),
      outdir,
      bundle: true,
      platform: 'node',
      target: 'node12',
      format,
      outExtension: { '.js': format === 'cjs' ? '.cjs' : '.mjs' },
      loader: { '.py': 'copy' },
      logLevel: 'warning',
    });
  await bundleHooks(['preload.ts', 'jest-reporter.ts', 'shim.ts', 'forman_pytest.py'], 'cjs');
  await bundleHooks(['vitest-loader.ts'], 'esm');
}

/** Bundles the board page and all of its assets, so that it loads nothing from the network. */
export async function bundlePage(outdir: string): Promise<void> {
  await build({
    entryPoints: ['main.tsx', 'main.css', 'index.html', 'icon.svg'].map((name) => `src/board/page/${name}`),
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    loader: { '.html': 'copy', '.svg': 'copy' },
    logLevel: 'warning',
  });
}
