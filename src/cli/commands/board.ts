import { type BoardServer, serveBoard } from '../../board/server.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { printProgress } from '../output.js';

export async function announceBoardUrl(
  flags: GlobalFlags & { open: boolean },
  { url, writeRedirectPage }: BoardServer,
): Promise<void> {
  printResult(flags, { url }, () => [url]);
  // A failure to launch the browser is ignored, because the URL is already printed.
  if (flags.open && process.stdout.isTTY) await (await import('open')).default(writeRedirectPage()).catch(() => {});
}

export async function openBoard(flags: GlobalFlags & { port?: number; open: boolean }): Promise<void> {
  const server = await serveBoard(await createCommandContext(flags), flags.port);
  const stopped = new Promise((resolve) => {
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, resolve);
  });
  await announceBoardUrl(flags, server);
  printProgress(
    'Whoever has this address can start agents, so keep it to yourself. Ctrl-C closes the board; runs go on.',
  );
  await stopped;
  await server.close();
}
