import { quoteWord } from './shell-script.js';

/** In execution order. `static` checks need neither build output nor services. */
export const PHASES = ['static', 'build', 'test'] as const;
export type Phase = (typeof PHASES)[number];

export interface DetectedCheck {
  directory: string;
  env: Record<string, string>;
  command: string;
  phase: Phase;
  /** True if `command` contains a name from the repository. */
  hasRepositoryText?: boolean;
}

/** Returns true if nothing in the scripts that `check` runs prevents it from running here. */
export type RunnablePredicate = (check: DetectedCheck) => boolean;

export function createCheck(command: string, phase: Phase = 'test', directory = '.'): DetectedCheck {
  return { directory, env: {}, command, phase };
}

export function formatCheck({ directory, env, command }: Omit<DetectedCheck, 'phase'>): string {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${quoteWord(value)} `);
  return `${directory === '.' ? '' : `cd ${quoteWord(directory)} && `}${assignments.join('')}${command}`;
}

export function formatSetup(directory: string, commands: string[]): string[] {
  if (directory === '.' || commands.length === 0) return commands;
  return [`(cd ${quoteWord(directory)} && ${commands.join(' && ')})`];
}
