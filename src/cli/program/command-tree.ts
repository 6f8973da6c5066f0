import type { Command } from 'commander';

/** Returns `command` and all its descendants. */
export function flattenCommands(command: Command): Command[] {
  return [command, ...command.commands.flatMap(flattenCommands)];
}

/** Returns the name with its ancestors' names, such as `forman plan run`. */
export function getFullCommandName(command: Command): string {
  return command.parent ? `${getFullCommandName(command.parent)} ${command.name()}` : command.name();
}
