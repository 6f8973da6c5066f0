export const VITEST_REPORTER_KEY = 'forman.vitestReporter';

interface LoadResult {
  source?: string | ArrayBuffer | NodeJS.TypedArray;
}

const REPORTER_PATCH = `
createReporters = ((original) => async (...args) =>
  [...(await original(...args)), globalThis[Symbol.for('${VITEST_REPORTER_KEY}')]])(createReporters);`;

/** Appends forman's reporter to the result of Vitest's `createReporters`, if the module at `url` declares it. */
export function patchVitestSource<T extends LoadResult>(url: string, result: T): T {
  if (!url.includes('/vitest/dist/') || !result.source) return result;
  const source = typeof result.source === 'string' ? result.source : new TextDecoder().decode(result.source);
  return /^(async )?function createReporters\(/m.test(source) ? { ...result, source: source + REPORTER_PATCH } : result;
}
