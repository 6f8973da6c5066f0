import { readFileSync } from 'node:fs';
import type { AttachmentSource } from '../../../../src/adapters/attachments/source.js';
import { readAttachmentStore, syncAttachmentStore } from '../../../../src/adapters/attachments/store.js';

export const SECRET = 'lin_api_0123456789abcdefghij';

export const createSource = (name: string, bytes: Buffer | string, key = name): AttachmentSource => ({
  key,
  name,
  read: async () => Buffer.from(bytes),
});

/** Synchronizes `store`, and returns its files' contents and its missing files' reasons by name. */
export async function syncStore(store: string, sources: AttachmentSource[]) {
  const options = { secrets: [SECRET], signal: new AbortController().signal, redact: (text: string) => text };
  const outage = await syncAttachmentStore(store, sources, options);
  const attachments = readAttachmentStore(store);
  return {
    outage,
    attachments,
    contents: Object.fromEntries(
      (attachments?.files ?? []).map(({ name, path }) => [name, readFileSync(path, 'utf8')]),
    ),
    reasons: Object.fromEntries((attachments?.missing ?? []).map(({ name, reason }) => [name, reason])),
  };
}
