import type { LoadHook } from 'node:module';
import { patchVitestSource } from './vitest-source.js';

/** The module hook for versions of Node without `registerHooks`. */
export const load: LoadHook = async (url, context, nextLoad) => patchVitestSource(url, await nextLoad(url, context));
