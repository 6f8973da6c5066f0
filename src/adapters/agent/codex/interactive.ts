import type { InteractiveArgumentsBuilder } from '../dialogue/installed-agent.js';
import { buildSandboxFlags } from './sandbox.js';
import { formatSettingFlags } from './setting-flags.js';

export const createCodexArgumentsBuilder =
  (credentialVariables: string[]): InteractiveArgumentsBuilder =>
  async (launcher, request, model) => [
    'resume',
    // A shared server would run the commands outside this sandbox.
    '--no-daemon',
    ...['--cd', request.cwd],
    ...formatSettingFlags({
      // Codex loads a directory's settings, hooks and rules only if it is trusted.
      projects: { [request.cwd]: { trust_level: 'untrusted' } },
      approval_policy: request.sandbox.isConfined ? 'never' : 'on-request',
      'shell_environment_policy.exclude': credentialVariables,
      developer_instructions: request.instructions,
      ...(model && { model }),
    }),
    ...(request.sandbox.isConfined ? await buildSandboxFlags(launcher, request) : []),
    request.conversation.id,
  ];
