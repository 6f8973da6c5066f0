import { join } from 'node:path';
import { joinParagraphs } from '../../../domain/text.js';
import { writeText } from '../../storage/files.js';
import type { InteractiveCommand, InteractiveRequest } from '../agent.js';
import { readRepositoryInstructions } from './instructions.js';
import { buildClaudeSettings, READ_WRITE_TOOLS, WORKTREE_VARIABLES } from './options.js';
import { createClaudeShell } from './shell.js';
import { readClaudeSignIn } from './sign-in.js';

/** Applies the restrictions of an unattended session as flags. A prompt that such a session denies goes to the user. */
export async function openInteractiveClaude(
  program: string,
  model: string | undefined,
  request: InteractiveRequest,
): Promise<InteractiveCommand> {
  const { cwd, scratchDirectory, conversation, sandbox } = request;
  const signIn = readClaudeSignIn(request.env, request.hostEnv);
  const [settingsFile, promptFile] = [join(scratchDirectory, 'settings.json'), join(scratchDirectory, 'prompt.md')];
  writeText(settingsFile, JSON.stringify(buildClaudeSettings(request, signIn.settings)), { mode: 0o600 });
  writeText(promptFile, joinParagraphs(readRepositoryInstructions(cwd), request.instructions));
  const shell = await createClaudeShell(request, signIn.env);
  return {
    argv: [
      program,
      `--resume=${conversation.id}`,
      '--setting-sources=',
      '--strict-mcp-config',
      `--settings=${settingsFile}`,
      `--append-system-prompt-file=${promptFile}`,
      `--tools=${READ_WRITE_TOOLS.join(',')}`,
      '--permission-mode=acceptEdits',
      ...(sandbox.isConfined ? ['--allowedTools=Bash'] : []),
      ...(model ? [`--model=${model}`] : []),
    ],
    env: {
      ...signIn.env,
      ...shell.variables,
      ...WORKTREE_VARIABLES,
      // The bundled program must not replace itself.
      DISABLE_AUTOUPDATER: '1',
      // A background session would outlive the sandbox.
      CLAUDE_CODE_DISABLE_AGENT_VIEW: '1',
    },
    release: shell.release,
  };
}
