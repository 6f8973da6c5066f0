// The codec proves that a payload was encrypted with the user's key for one workflow id. An envelope inside the payload
// adds what it is for, so that a ciphertext copied from the history is not accepted as another message, or twice.

export interface Envelope {
  /** One of `PURPOSES`. */
  purpose: string;
  /** Unique for each message. */
  id: string;
  /** The sender's clock, in epoch milliseconds. */
  time: number;
  value?: unknown;
  /** Set only in a workflow input from a client. */
  taskQueue?: string;
  /** Set only in the input of a continued execution. */
  replayWindow?: ReplayWindow;
}

/** The latest accepted messages. A message whose time is not after `minTime` is refused. */
export interface ReplayWindow {
  minTime: number;
  messages: { id: string; time: number }[];
}

export const PURPOSES = {
  start: (workflowType: string) => `start ${workflowType}`,
  startChild: (workflowType: string, parentRunId: string) => `startChild ${workflowType} ${parentRunId}`,
  continueAsNew: (previousRunId: string) => `continueAsNew ${previousRunId}`,
  signal: (name: string) => `signal ${name}`,
  update: (name: string, updateId: string) => `update ${name} ${updateId}`,
  activityInput: (activityType: string, runId: string) => `activityInput ${activityType} ${runId}`,
  activityResult: (inputId: string) => `activityResult ${inputId}`,
};

export function isEnvelope(value: unknown): value is Envelope {
  const { purpose, id, time } = Object(value);
  return typeof purpose === 'string' && typeof id === 'string' && typeof time === 'number';
}

/** The metadata field in which the codec marks each payload that it decodes with a `PayloadStatus`. */
export const STATUS_FIELD = 'forman-status';
/** `empty` is an unencrypted null. The codec replaces the value of an `empty` or `rejected` payload with undefined. */
export type PayloadStatus = 'verified' | 'empty' | 'rejected';

/** The `type` of the ApplicationFailure for an input or a result that was not authenticated. */
export const NOT_AUTHENTICATED = 'NotAuthenticated';

/** The input of a workflow that completes at once. It keeps the id of a finished run in use after a migration. */
export const FINISHED_RUN_INPUT = 'This run finished before forman encrypted its histories.';
