import { findSandboxProblem } from '../../adapters/sandbox/require-sandbox.js';
import type { Config } from '../../config/config.js';
import { describePendingSettings } from '../../config/trust/errors.js';

/** Returns why the worker must not start work under `config`, or null if it may. */
export async function findWorkRefusal(config: Config): Promise<string | null> {
  if (config.trust.status === 'unapproved') return describePendingSettings(config.trust);
  const problem = await findSandboxProblem(config);
  return problem && `${problem.detail} ${problem.remedy}`;
}
