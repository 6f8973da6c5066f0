import type { Command } from 'commander';
import type { ClientContext } from '../../client/context.js';
import { loadInbox } from '../../client/runs/inbox.js';
import { getStatus } from '../../client/runs/status.js';
import { installSkills, type SkillsTarget } from '../../client/setup/install-skills.js';
import { expandHome } from '../../config/paths.js';
import { formatCount } from '../../domain/text.js';
import { COMPLETION_SCRIPTS, listCompletions } from '../completion.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { printJson, printLines } from '../output.js';

export async function runSkillsInstallCommand(
  flags: GlobalFlags & Omit<SkillsTarget, 'root'> & { project?: boolean },
): Promise<void> {
  const root = flags.project ? (await createCommandContext(flags)).workspace.root : null;
  printResult(flags, installSkills(process.env, { ...flags, root }), ({ skills: names, folders }) => [
    ...folders.map((directory) => `Installed ${formatCount(names.length, 'skill')} in ${directory}`),
    'Start a new agent session to use them. Your own rules go in forman/LOCAL.md there, which is never overwritten.',
  ]);
}

export async function runMcpCommand(flags: GlobalFlags): Promise<void> {
  await (await import('../../mcp/server.js')).serveMcp(await createCommandContext(flags));
}

export async function printCompletionScript(flags: GlobalFlags, shell: keyof typeof COMPLETION_SCRIPTS): Promise<void> {
  // Bypasses `printResult`, which would wrap the script's lines.
  if (flags.json) printJson({ script: COMPLETION_SCRIPTS[shell] });
  else printLines(COMPLETION_SCRIPTS[shell]);
}

async function listPlaceholderValues(name: string, repo: string | undefined): Promise<string[]> {
  // The shell has not expanded the line.
  const openContext = (): Promise<ClientContext> =>
    createCommandContext({ repo: repo && expandHome(process.env, repo) });
  if (name === 'id') return (await getStatus(await openContext())).tickets.map(({ ticket }) => ticket);
  if (name === 'decision') return (await loadInbox(await openContext())).decisions.map(({ id }) => id);
  if (name === 'slug') {
    const { readPlanViews } = await import('../../client/plans/plan-view.js');
    return readPlanViews(await openContext()).map(({ slug }) => slug);
  }
  return [];
}

export async function printCompletions(program: Command, line: string): Promise<void> {
  printLines(
    ...(await listCompletions(program, line, (name, repo) => listPlaceholderValues(name, repo).catch(() => []))),
  );
}
