import { SERVICE_OPERATIONS, type ServiceAction, type ServiceStatus } from '../../client/service/installation.js';
import { startOpenWork } from '../../client/service/start.js';
import { type GlobalFlags, printResult } from '../invocation.js';
import { EXIT_CODES, printProgress } from '../output.js';

function formatServiceStatus({ installed, manager, path, log, problems }: ServiceStatus): string[] {
  if (!installed) return ['The service is not installed. After a reboot, work continues with `forman up`.'];
  return [
    `The service is installed: at each login, ${manager} continues open runs and watched backlogs.`,
    `Definition: ${path}`,
    `Log: ${log}`,
    ...problems.map((problem) => `Problem: ${problem}`),
  ];
}

export async function runServiceCommand(flags: GlobalFlags, action: ServiceAction): Promise<void> {
  printResult(flags, await SERVICE_OPERATIONS[action](process.env), formatServiceStatus);
}

export async function runServiceStartCommand(flags: GlobalFlags): Promise<void> {
  const result = await startOpenWork(process.env, printProgress);
  printResult(flags, result, ({ started, failed }) =>
    started.length + failed.length === 0
      ? ['No checkout has open work, so nothing was started.']
      : [
          ...started.map((root) => `Continuing the work in ${root}.`),
          ...failed.map(({ root, error }) => `Could not continue the work in ${root}: ${error}`),
        ],
  );
  // The service manager retries after a non-zero exit code.
  if (result.failed.length > 0) process.exitCode = EXIT_CODES.couldNotStart;
}
