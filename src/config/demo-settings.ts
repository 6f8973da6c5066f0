import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Settings } from './schema.js';

export const DEMO_DIRECTORY_PREFIX = 'forman-demo-';
export const DEMO_CHECKS = ['node --test'];

export function getDemoAgentCommand(): string[] {
  return [process.execPath, join(import.meta.dirname, 'demo-agent.js')];
}

export const getDemoHome = (directory: string): string => join(directory, 'state');

/**
 * Returns whether `workspace` is the demo's sample, with forman's own script as its only agent. Nothing but
 * forman's own code runs there, so the lack of a sandbox does not lower the verdict.
 */
export function isScriptedDemo(
  { agent, routing, routes, fallback, checks }: Settings,
  { root, home }: { root: string; home: string },
): boolean {
  return (
    basename(dirname(root)).startsWith(DEMO_DIRECTORY_PREFIX) &&
    home === getDemoHome(dirname(root)) &&
    isDeepStrictEqual(agent, { kind: 'command', command: getDemoAgentCommand() }) &&
    Object.keys(routing).length + routes.length === 0 &&
    fallback === undefined &&
    isDeepStrictEqual(checks, DEMO_CHECKS)
  );
}
