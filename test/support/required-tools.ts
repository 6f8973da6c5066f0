import { describe, test } from '@jest/globals';

/**
 * Returns `isAvailable`. In CI, which installs every tool, throws instead of returning false, so that a broken
 * installation cannot skip tests unnoticed.
 */
function checkTool(toolName: string, isAvailable: boolean): boolean {
  if (!isAvailable && process.env.CI)
    throw new Error(`${toolName} is required when CI is set. Install it: see .ci/run.`);
  return isAvailable;
}

/** Returns `test`, or `test.skip` if the tool is missing outside CI. */
export const testWithTool = (toolName: string, isAvailable: boolean) =>
  checkTool(toolName, isAvailable) ? test : test.skip;

/** Returns `describe`, or `describe.skip` if the tool is missing outside CI. */
export const describeWithTool = (toolName: string, isAvailable: boolean) =>
  checkTool(toolName, isAvailable) ? describe : describe.skip;
