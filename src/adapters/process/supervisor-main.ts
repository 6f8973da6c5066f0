import { executeProcess, type ProcessOptions } from './execute.js';
import { stopMarkedProcesses } from './process-marker.js';

// Entry point of the process supervisor. See supervisor.ts.

process.on('message', async ({ id, options }: { id: number; options: ProcessOptions }) => {
  const result = await executeProcess(options);
  process.send?.({ id, result }, () => {});
});

async function stopProcessesAndExit(): Promise<void> {
  await stopMarkedProcesses(process.argv[2] as string);
  process.exit(0);
}

// The worker may have exited before this module loaded.
if (process.connected) process.on('disconnect', stopProcessesAndExit);
else void stopProcessesAndExit();
