import { ensureTemporalBinary } from '../../src/engine/process/temporal-binary.js';

/** Returns the path of the Temporal CLI, downloading it as forman does if it is not installed. */
export function getTemporalExecutable() {
  return ensureTemporalBinary(process.env, console.error);
}
