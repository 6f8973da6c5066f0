import { setTimeout as sleep } from 'node:timers/promises';
import { serveBoard } from '../../board/server.js';
import { callOperation } from '../../client/rpc/client.js';
import { createRequestId } from '../../client/rpc/request-id.js';
import type { TemporaryWorkspace } from '../../client/setup/temporary-workspace.js';
import { announceBoardUrl } from '../commands/board.js';
import type { GlobalFlags } from '../invocation.js';
import { printProgress } from '../output.js';
import { DEMO_BACKLOG } from './backlog.js';

const STAGGER_MS = 2000;

/**
 * Starts all but the last two tickets, which the user can queue. With a real agent, which costs money, starts only the
 * first.
 */
export async function runBoardDemo(
  flags: GlobalFlags & { open: boolean; agent: string },
  { context }: TemporaryWorkspace,
  stopped: Promise<never>,
): Promise<void> {
  const board = await serveBoard(context, 0);
  try {
    await announceBoardUrl(flags, board);
    printProgress(
      'Answer the blocked ticket, queue another, comment on a diff under Review. Ctrl-C stops the engine and deletes the sample.',
    );
    for (const { identifier } of DEMO_BACKLOG.slice(0, flags.agent === 'scripted' ? -2 : 1)) {
      await callOperation(context, 'pullTicket', {
        ticket: identifier,
        interrupted: null,
        requestId: createRequestId(),
      });
      await Promise.race([stopped, sleep(STAGGER_MS)]);
    }
    await stopped;
  } finally {
    await board.close();
  }
}
