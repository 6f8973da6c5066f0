import { createRequire } from 'node:module';
import which from 'which';

const SDK_PACKAGE = '@anthropic-ai/claude-agent-sdk';

export type ClaudeExecutable = { kind: 'found'; path: string } | { kind: 'missing'; reason: string };

/** Resolves `executable` if it is set, else the program bundled with the SDK. */
export function findClaudeExecutable(executable: string | undefined, env: Record<string, string>): ClaudeExecutable {
  const path = executable ? which.sync(executable, { path: env.PATH, nothrow: true }) : findBundledExecutable();
  if (path !== null) return { kind: 'found', path };
  const reason = executable
    ? `The Claude program "${executable}" is absent or not executable. Correct "executable" in the agent's settings, or remove it to use the bundled one.`
    : `Claude Code for ${process.platform}-${process.arch} is not installed. Reinstall forman without omitting optional dependencies.`;
  return { kind: 'missing', reason };
}

function findBundledExecutable(): string | null {
  for (const libc of ['', '-musl']) {
    try {
      const sdk = createRequire(import.meta.url).resolve(SDK_PACKAGE);
      return createRequire(sdk).resolve(`${SDK_PACKAGE}-${process.platform}-${process.arch}${libc}/claude`);
    } catch {
      // Only the package for this machine is installed.
    }
  }
  return null;
}
