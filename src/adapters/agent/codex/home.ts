import { join } from 'node:path';
import { resolveHomePath } from '../dialogue/installed-agent.js';

export function getCodexHome(env: Record<string, string>): string {
  return env.CODEX_HOME ?? resolveHomePath(env, '.codex');
}

export function getCodexAuthPath(env: Record<string, string>): string {
  return join(getCodexHome(env), 'auth.json');
}
