import type { Config } from '../../config/config.js';
import { detectSandboxSupport } from './sandbox-support.js';

/** Explains why the enabled sandbox cannot run, with the remedy and the opt-out. Null if it can run or is disabled. */
export async function findSandboxProblem({
  settings,
  ambient,
}: Pick<Config, 'settings' | 'ambient'>): Promise<{ detail: string; remedy: string } | null> {
  if (!settings.sandbox.enabled) return null;
  const support = await detectSandboxSupport(ambient.PATH === undefined ? {} : { PATH: ambient.PATH });
  if (support.isSupported) return null;
  return {
    detail: `The sandbox cannot run: ${support.reason}.`,
    remedy: `${support.remedy} To run agents and checks unconfined instead, set "sandbox": {"enabled": false} in your own settings, such as ~/.config/forman/config.json.`,
  };
}
