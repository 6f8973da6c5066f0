import { createCheck, type DetectedCheck, type RunnablePredicate } from '../check.js';
import { readMakefile } from '../commands/task-files.js';
import type { DetectionContext } from '../context.js';
import { detectCargoChecks, detectGoChecks, detectJvmChecks } from './compiled-languages.js';
import { detectNodeChecks } from './node.js';
import { readNodeProject } from './node-project.js';
import { detectPytestChecks, findPythonEnvironment, inferPythonCheck } from './python.js';

function detectMakeCheck({ files }: DetectionContext): DetectedCheck | undefined {
  const { rules } = readMakefile(files, '.');
  const target = ['test', 'check'].find((name) => rules.has(name));
  return target ? createCheck(`make ${target}`) : undefined;
}

/** Returns the checks that the manifests in the root directory imply. */
export function detectConventionalChecks(context: DetectionContext, isRunnable: RunnablePredicate): DetectedCheck[] {
  const checks = [
    ...detectNodeChecks(readNodeProject(context, '.'), isRunnable),
    ...detectCargoChecks(context),
    ...detectGoChecks(context),
    ...detectJvmChecks(context),
    ...detectPytestChecks(context),
  ];
  if (checks.some(({ phase }) => phase !== 'build')) return checks;
  const fallbackCheck = detectMakeCheck(context) ?? inferPythonCheck(context);
  return fallbackCheck ? [...checks, fallbackCheck] : checks;
}

export function detectConventionalSetup(context: DetectionContext): string[] {
  return [...readNodeProject(context, '.').setup, ...(findPythonEnvironment(context, '.')?.setup ?? [])];
}
