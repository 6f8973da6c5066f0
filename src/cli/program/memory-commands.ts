import type { Command } from 'commander';
import { createLazyAction } from './lazy-action.js';

const loadHandlers = () => import('../commands/memory.js');

export function registerMemoryCommands(program: Command): void {
  const memory = program
    .commandsGroup('Look:')
    .command('memory')
    .description('list and edit the lessons that later tickets get')
    .action(createLazyAction(async () => (await loadHandlers()).showMemory));
  memory
    .command('add <text...>')
    .description('add a lesson: one short fact about this repository')
    .action(createLazyAction(async () => (await loadHandlers()).runAddLesson));
  memory
    .command('edit <number> <text...>')
    .description("replace a lesson's text")
    .action(createLazyAction(async () => (await loadHandlers()).runEditLesson));
  memory
    .command('remove <number>')
    .description('remove a lesson; the others keep their numbers')
    .action(createLazyAction(async () => (await loadHandlers()).runRemoveLesson));
}
