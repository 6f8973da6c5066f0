import { join } from 'node:path';

declare const FORMAN_BUILD: { version: string; id: string };

/** Set when the package is built. `id` differs between any two builds whose code differs. */
export const BUILD = FORMAN_BUILD;

/** Returns the path of `name` in the build output directory. */
export function getBuiltFilePath(name: string): string {
  return join(import.meta.dirname, name);
}
