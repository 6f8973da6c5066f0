import { callOperation } from '../../client/rpc/client.js';
import { getEngineStatus, getStatus, getTemporalUiUrl } from '../../client/runs/status.js';
import { runForegroundWorker, shutDownEngine } from '../../client/setup/engine-lifecycle.js';
import { formatCount } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { formatEngineStatus } from './status.js';

export async function runUpCommand(flags: GlobalFlags): Promise<void> {
  const context = await createCommandContext(flags);
  await callOperation(context, 'startEngine', {});
  printResult(flags, { engine: getEngineStatus(context) }, ({ engine }) => [formatEngineStatus(context, engine)]);
}

export async function runDownCommand(flags: GlobalFlags): Promise<void> {
  printResult(flags, { stopped: await shutDownEngine(process.env) }, ({ stopped: { workers, server } }) => {
    const parts = [workers > 0 && formatCount(workers, 'worker'), server && 'the Temporal server'].filter(Boolean);
    return [
      parts.length > 0
        ? `Stopped ${parts.join(' and ')}. Open runs continue after \`forman up\`.`
        : 'Nothing was running.',
    ];
  });
}

export async function openTemporalUi(flags: GlobalFlags & { open: boolean }, id?: string): Promise<void> {
  const context = await createCommandContext(flags);
  // Throws for an unknown `id` before the engine is started.
  if (id !== undefined) await getStatus(context, id);
  await callOperation(context, 'startEngine', {});
  const url = await getTemporalUiUrl(context, id);
  printResult(flags, { url }, () => [url]);
  // A failure to launch the browser is ignored, because the URL is already printed.
  if (flags.open && process.stdout.isTTY)
    await (await import('../../client/open-private-url.js'))
      .openPrivateUrl(context.workspace.home, url)
      .catch(() => {});
}

export async function runWorkerCommand(flags: GlobalFlags): Promise<void> {
  await runForegroundWorker(await createCommandContext(flags));
}

export async function runGcCommand(flags: GlobalFlags): Promise<void> {
  printResult(
    flags,
    await callOperation(await createCommandContext(flags), 'collectGarbage', {}),
    ({ worktrees, refs, logs, kept }) => [
      worktrees + refs + logs === 0
        ? 'There was nothing to free.'
        : `Freed ${formatCount(worktrees, 'worktree')}, ${formatCount(refs, 'ref')} and ${formatCount(logs, 'log')}.`,
      ...(kept.length > 0 ? [`Kept the unmerged work of ${kept.join(', ')}, under refs/forman/.`] : []),
    ],
  );
}
