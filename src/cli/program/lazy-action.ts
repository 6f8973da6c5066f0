import type { Command } from 'commander';
import { toFailure } from '../../client/failure.js';
import { UNTRUSTED_SETTINGS } from '../../config/trust/errors.js';

type Handler = (flags: never, ...args: never[]) => Promise<unknown>;

/** Returns an action that imports its handler on first use, which keeps startup fast for `--help` and `status`. */
export function createLazyAction(
  loadHandler: () => Promise<Handler>,
): (...actionArguments: unknown[]) => Promise<void> {
  return async (...actionArguments) => {
    const command = actionArguments.at(-1) as Command;
    const flags = command.optsWithGlobals();
    const runHandler = async (): Promise<unknown> =>
      (await loadHandler())(flags as never, ...(actionArguments.slice(0, -2) as never[]));
    await runHandler().catch(async (error: unknown) => {
      // A handler fails with this code before it starts any work, so it can run again.
      if (toFailure(error).code !== UNTRUSTED_SETTINGS) throw error;
      if (!(await (await import('../commands/trust.js')).askForTrustIfInteractive(flags))) throw error;
      await runHandler();
    });
  };
}
