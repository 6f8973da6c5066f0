import { DefaultFailureConverter } from '@temporalio/common';

/** Moves a failure's message and stack trace into a payload, which the codec encrypts. The SDK loads it by this name. */
export const failureConverter = new DefaultFailureConverter({ encodeCommonAttributes: true });
