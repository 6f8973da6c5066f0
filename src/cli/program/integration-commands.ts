import { Argument, type Command, Option } from 'commander';
import { createLazyAction } from './lazy-action.js';

export function registerIntegrationCommands(program: Command): void {
  const loadHandlers = () => import('../commands/integrations.js');
  program
    .command('skills')
    .description('teach your own agent to drive forman')
    .command('install')
    .description('install or update the skills')
    .addOption(
      new Option('--harness <name>', 'whose directory to use')
        .choices(['claude', 'agents', 'opencode', 'openclaw', 'pi', 'all'])
        .default('claude'),
    )
    .option('--project', "into this repository's directory rather than your home")
    .addOption(new Option('--dest <dir>', 'into this directory').conflicts(['project', 'harness']))
    .action(createLazyAction(async () => (await loadHandlers()).runSkillsInstallCommand));
  program
    .command('mcp')
    .description('serve the same operations to an agent, over stdio')
    .action(createLazyAction(async () => (await loadHandlers()).runMcpCommand));
  program
    .command('completion')
    .description("print a shell's completion script")
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(createLazyAction(async () => (await loadHandlers()).printCompletionScript));
  program
    .command('complete <line>', { hidden: true })
    .action(async (line: string) => (await loadHandlers()).printCompletions(program, line));
}
