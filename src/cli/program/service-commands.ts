import type { Command } from 'commander';
import type { GlobalFlags } from '../invocation.js';
import { createLazyAction } from './lazy-action.js';

const loadHandlers = () => import('../commands/service.js');

const ACTIONS = [
  ['install', 'start the engine at each login, with systemd or launchd'],
  ['uninstall', 'no longer start it at login'],
  ['status', 'show whether the service is installed and would work'],
] as const;

export function registerServiceCommands(program: Command): void {
  const service = program.commandsGroup('Engine:').command('service').description('continue work after a reboot');
  for (const [action, description] of ACTIONS) {
    service
      .command(action)
      .description(description)
      .action(
        createLazyAction(
          async () => async (flags: GlobalFlags) => (await loadHandlers()).runServiceCommand(flags, action),
        ),
      );
  }
  service
    .command('start')
    .description('start the engine for every checkout with open work, as the service does')
    .action(createLazyAction(async () => (await loadHandlers()).runServiceStartCommand));
}
