import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Diagnosis } from '../../../domain/diagnosis.js';
import type { ProgramLauncher } from './program-launcher.js';
import { removeOrphanedState } from './state-directory.js';

export interface CredentialSources {
  title: string;
  /** The environment variables that can contain its model credential. */
  credentialVariables: string[];
  /** Returns true if the program hides its sign-in file from its commands. Default: false. */
  canHideSignIn?(launcher: ProgramLauncher): Promise<boolean>;
}

/** Prepares a session without starting it, and warns of the model credentials that its commands could read. */
export async function diagnoseCredentials(
  { title, credentialVariables, canHideSignIn }: CredentialSources,
  env: Record<string, string>,
  openLauncher: (scratchDirectory: string) => Promise<ProgramLauncher>,
): Promise<Diagnosis[]> {
  const scratchDirectory = mkdtempSync(join(tmpdir(), 'forman-doctor-'));
  let launcher: ProgramLauncher | undefined;
  try {
    launcher = await openLauncher(scratchDirectory);
    const [files, confinedEnv] = [launcher.listSignInFiles(), launcher.env];
    const readableCredentials = [
      ...credentialVariables.filter((name) => env[name] && confinedEnv[name] === env[name]),
      ...(files.length > 0 && !(await canHideSignIn?.(launcher)) ? files.map((file) => `a copy of ${file}`) : []),
    ];
    if (readableCredentials.length === 0) return [];
    const detail = `${title}'s commands can read its model credential: ${readableCredentials.join(', ')}.`;
    const remedy =
      'To keep it out of the sandbox, use an Anthropic, OpenAI or Gemini API key from an environment variable.';
    return [{ topic: 'agent', level: 'warn', detail, remedy }];
  } finally {
    launcher?.close();
    rmSync(scratchDirectory, { recursive: true, force: true });
    removeOrphanedState(env);
  }
}
