import { type ImageSender, readUnsentImages } from '../../attachments/model-images.js';
import { CODEX_DESCRIPTOR } from './descriptor.js';
import { formatSettingFlags } from './setting-flags.js';

export interface CodexLaunchOptions {
  model: string | undefined;
  /** Additional settings, as flags. */
  flags: string[];
  /** The thread to resume, if any. */
  threadId: string | null;
  imageSender: ImageSender;
}

/** Settings go through `-c`, because `exec resume` lacks most flags. The prompt goes to standard input. */
export function buildCodexArguments({ model, flags, threadId, imageSender }: CodexLaunchOptions): string[] {
  return [
    'exec',
    // A resumed thread would otherwise keep its earlier directory.
    ...(threadId ? ['--cd', '.', 'resume'] : []),
    // Codex splits the value at commas.
    ...readUnsentImages(imageSender, threadId).flatMap(({ path }) => (path.includes(',') ? [] : ['--image', path])),
    '--json',
    '--skip-git-repo-check',
    // A Codex rule that allows a command also exempts it from Codex's own sandbox.
    '--ignore-rules',
    ...formatSettingFlags({
      approval_policy: 'never',
      'shell_environment_policy.exclude': CODEX_DESCRIPTOR.credentialVariables,
      ...(model && { model }),
    }),
    ...flags,
    ...(threadId ? [threadId] : []),
    '-',
  ];
}
