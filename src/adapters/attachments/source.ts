import { MAX_ATTACHMENT_BYTES } from '../../domain/attachment/limits.js';
import { ServiceError } from '../../domain/errors.js';

/** A file of a ticket, before it is read. */
export interface AttachmentSource {
  /** Identifies the file across listings. */
  key: string;
  /** Changes with the content. Absent if the content is immutable. */
  version?: string;
  /** Untrusted. */
  name: string;
  /** Absent if only a download reveals it. */
  size?: number;
  /** Why the file must not be read, as a clause. */
  refusal?: string;
  /** Throws `ServiceError`. Returns at most one chunk more than `MAX_ATTACHMENT_BYTES`. */
  read(signal: AbortSignal): Promise<Buffer>;
}

export interface AttachmentFile {
  /** Safe to use as a file name. */
  name: string;
  bytes: Buffer;
}

export function createRefusedSource(name: string, refusal: string): AttachmentSource {
  return { key: name, name, refusal, read: () => Promise.reject(new ServiceError('refused', refusal)) };
}

/** Stops reading `chunks` once they exceed `MAX_ATTACHMENT_BYTES`, which the caller detects by the result's length. */
export async function readUpToLimit(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<Buffer> {
  const received: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of chunks) {
    received.push(chunk);
    byteCount += chunk.length;
    if (byteCount > MAX_ATTACHMENT_BYTES) break;
  }
  return Buffer.concat(received);
}
