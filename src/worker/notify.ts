import type { WorkerContext } from '../activities/runtime/worker-context.js';
import type { ProcessResult } from '../adapters/process/execute.js';
import { PROCESS_MARKER_VARIABLE } from '../adapters/process/process-marker.js';
import { openSandbox } from '../adapters/sandbox/open-sandbox.js';
import { buildConfinedEnv } from '../adapters/sandbox/policy/confined-env.js';
import type { Command } from '../adapters/sandbox/sandbox.js';
import { formatNotification } from '../domain/decision/notification.js';
import type { InboxEntry } from '../domain/run/view.js';
import { toSingleLine } from '../domain/text.js';

const NOTIFY_TIMEOUT_MS = 30_000;

/** `title` and `message` are passed as arguments, never interpolated into a script. */
function getDesktopCommand(title: string, message: string): string[] {
  if (process.platform !== 'darwin')
    return ['notify-send', '--app-name=forman', '--', title, message.replaceAll('&', '&amp;').replaceAll('<', '&lt;')];
  const script = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
  return ['osascript', ...script.flatMap((line) => ['-e', line]), title, message];
}

/** Returns the host of each URL in `command`, with its port if it has one, as entries of `sandbox.hosts`. */
function extractUrlHosts(command: string): string[] {
  const urls = command.matchAll(/\bhttps?:\/\/(?:[^\s/@"']*@)?([a-z0-9][a-z0-9.-]*(?::\d+)?)(?=$|[\s/?#"');&|])/gi);
  return [...urls].map(([, host = '']) => host.toLowerCase());
}

function reportFailure({ warn }: WorkerContext, { code, stderr }: ProcessResult, denials: string | null): void {
  if (code !== 0) warn(`The notify hook failed: ${toSingleLine(stderr)}${denials ? ` ${denials}` : ''}`);
}

/**
 * Notifies the user of `decision` through the `notify` hook, or else with a desktop notification. A hook from a file in
 * the checkout runs in a sandbox, because it can name scripts that a merged pull request changes.
 */
export async function notifyUser(worker: WorkerContext, decision: InboxEntry): Promise<void> {
  const config = worker.getConfig();
  const hook = config.settings.hooks.notify;
  const hasDesktop = process.platform === 'darwin' || config.ambient.DISPLAY || config.ambient.WAYLAND_DISPLAY;
  if (hook === '' || (hook === undefined && !hasDesktop)) return;
  const { title, message } = formatNotification(decision);
  const argv = hook ? ['sh', '-c', hook] : getDesktopCommand(title, message);
  const env = {
    ...buildConfinedEnv(config),
    [PROCESS_MARKER_VARIABLE]: worker.createProcessMarker(),
    FORMAN_TICKET: decision.ticket,
    FORMAN_DECISION: decision.id,
    FORMAN_KIND: decision.kind,
    FORMAN_VERDICT: decision.verdict?.level ?? '',
    FORMAN_MESSAGE: `${title}: ${message}`,
  };
  const input = `${JSON.stringify(decision)}\n`;
  const execute = ({ argv: [program = '', ...args], env }: Command): Promise<ProcessResult> =>
    worker.execute({ program, args, cwd: worker.workspace.root, env, input, timeoutMs: NOTIFY_TIMEOUT_MS });
  if (!hook) return void (await execute({ argv, env }));
  if (!config.isNotifyHookFromCheckout) return reportFailure(worker, await execute({ argv, env }), null);

  const { workspace } = worker;
  const sandbox = await openSandbox({ config, workspace, worktree: workspace.root });
  try {
    const command = await sandbox.wrap({ argv, env }, { isWorktreeReadOnly: true, hosts: extractUrlHosts(hook) });
    const result = await execute(command).finally(() => command.release());
    reportFailure(worker, result, sandbox.describeDenials(result.stderr));
  } finally {
    await sandbox.close();
  }
}
