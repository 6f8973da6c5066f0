import { formatKilobytes, MAX_PAYLOAD_BYTES, measureJsonBytes } from '../../domain/payload-size.js';

/** Returns `result`, or throws if Temporal could reject it, so that the run halts with a reason instead of retrying. */
export function assertResultSize<Result>(result: Result): Result {
  const size = measureJsonBytes(result);
  if (size <= MAX_PAYLOAD_BYTES) return result;
  throw new Error(
    `The result of the step takes ${formatKilobytes(size)}, and the limit is ${formatKilobytes(MAX_PAYLOAD_BYTES)}.`,
  );
}
