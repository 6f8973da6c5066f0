import { writeFileSync } from 'node:fs';
import { FAILED_STEPS_DIRECTORY } from '../protocol.js';
import { createUniquePath } from './report-writer.js';
import { runProgram } from './run-program.js';

/** Runs one step of a script. A failure is recorded instead of returned, so that the script continues. */
export async function runStep(args: string[]): Promise<number> {
  const chunks: Buffer[] = [];
  const forwardTo = (stream: NodeJS.WriteStream) => (chunk: Buffer) => {
    chunks.push(chunk);
    stream.write(chunk);
  };
  // `env` accepts the assignments that a Makefile variable may expand to.
  const exitCode = await runProgram('env', args, {
    onStdout: forwardTo(process.stdout),
    onStderr: forwardTo(process.stderr),
  });
  if (exitCode === 0) return 0;
  const record = { command: args.join(' '), exitCode, output: Buffer.concat(chunks).toString() };
  // If this throws, the step fails, which is safer than a failure without a record.
  writeFileSync(createUniquePath(FAILED_STEPS_DIRECTORY), JSON.stringify(record));
  return 0;
}
