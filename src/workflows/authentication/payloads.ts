import { defaultPayloadConverter, type Payload, type ProtoFailure } from '@temporalio/common';
import { type Envelope, isEnvelope, NOT_AUTHENTICATED, STATUS_FIELD } from './envelope.js';

type OptionalPayload = Payload | null | undefined;

/** Returns the `PayloadStatus` of `payload`, or an empty string if no codec has decoded it. */
export function getPayloadStatus(payload: OptionalPayload): string {
  return String.fromCharCode(...(payload?.metadata?.[STATUS_FIELD] ?? []));
}

function readVerifiedValue(payload: OptionalPayload): unknown {
  // Only the JSON converter is used: the metadata query's result is authentic too, and has a protobuf encoding.
  const isJson = String.fromCharCode(...(payload?.metadata?.encoding ?? [])) === 'json/plain';
  return payload && isJson && getPayloadStatus(payload) === 'verified'
    ? defaultPayloadConverter.fromPayload(payload)
    : undefined;
}

/** Returns null unless `payload` is authentic and has `expectedPurpose`. */
export function readEnvelope(payload: OptionalPayload, expectedPurpose: string): Envelope | null {
  const value = readVerifiedValue(payload);
  return isEnvelope(value) && value.purpose === expectedPurpose ? value : null;
}

export function unwrapEnvelope({ value }: Envelope): Payload {
  return defaultPayloadConverter.toPayload(value);
}

export function wrapPayload(payload: OptionalPayload, fields: Omit<Envelope, 'time' | 'value'>): Payload {
  const value: unknown = payload ? defaultPayloadConverter.fromPayload(payload) : undefined;
  return defaultPayloadConverter.toPayload({ ...fields, time: Date.now(), value });
}

export const NOT_AUTHENTICATED_FAILURE: ProtoFailure = {
  message: "The activity's result was not encrypted with the engine key.",
  applicationFailureInfo: { type: NOT_AUTHENTICATED },
};

/** Removes every text that is not authentic from the cause of an activity's failure. */
export function sanitizeFailure(failure: ProtoFailure): ProtoFailure {
  const { encodedAttributes, applicationFailureInfo, timeoutFailureInfo, cause } = failure;
  // The server and the SDK's core create these three kinds, and have no key.
  if (failure.canceledFailureInfo) return { message: 'Cancelled.', canceledFailureInfo: {} };
  if (failure.serverFailureInfo) return { message: 'The server failed the activity.', serverFailureInfo: {} };
  if (timeoutFailureInfo)
    return { message: 'Timed out.', timeoutFailureInfo: { timeoutType: timeoutFailureInfo.timeoutType } };
  if (typeof Object(readVerifiedValue(encodedAttributes)).message !== 'string') return NOT_AUTHENTICATED_FAILURE;
  return {
    encodedAttributes,
    applicationFailureInfo: { type: applicationFailureInfo?.type, nonRetryable: applicationFailureInfo?.nonRetryable },
    cause: cause && sanitizeFailure(cause),
  };
}
