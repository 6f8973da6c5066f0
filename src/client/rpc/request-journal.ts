import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { formatRecord, readRecord, writeText } from '../../adapters/storage/files.js';
import { computeDigest } from '../../adapters/storage/workspace.js';
import { isOutcomeUnknown, UserError } from '../../domain/errors.js';
import { toFailure } from '../failure.js';
import { createUniqueId, type RequestScope, requestScopes } from './request-id.js';

const requestRecordSchema = z.object({
  /** A digest of the request's content. */
  digest: z.string(),
  idPrefix: z.string(),
  /** The outputs of the operations that have finished, by operation id. */
  outputs: z.record(z.string(), z.unknown()),
  /** Null until an attempt has succeeded. */
  success: z.nullable(z.object({ result: z.unknown() })),
});
type RequestRecord = z.infer<typeof requestRecordSchema>;

export interface JournaledRequest<T> {
  /** Identifies the request across its attempts. */
  key: string;
  /** An attempt with the same `key` and other content is an edit of the request. */
  content?: string;
  /**
   * What a repeat gets after a success. `result`: the stored result, which is the default. `operations`: the action runs
   * again, with the stored outputs of its operations. `nothing`: it counts as a new request.
   */
  selectRetention?(result: T): 'result' | 'operations' | 'nothing';
}

export interface RequestJournal {
  /** Runs `action`, so that all attempts of `request` together have one effect. They run one at a time. */
  runOnce<T>(request: JournaledRequest<T>, action: (isRepeat: boolean) => Promise<T>): Promise<T>;
}

/** An attempt was edited after an earlier one, which has or may have taken effect. The edit was not applied. */
export class EditedRequestError extends UserError {
  constructor(
    /** The result of the earlier attempt, or null if its outcome is unknown. */
    readonly earlierSuccess: RequestRecord['success'],
  ) {
    super(
      'already_sent',
      earlierSuccess
        ? 'This was already sent, without your later edit. Send it again only if you want both versions.'
        : 'This may have been sent already, without your later edit. Check that before you send it again.',
    );
  }
}

/** Stores one file per request in `directory`, for `maxAgeMs` after its last change. */
export function openRequestJournal(directory: string, maxAgeMs: number): RequestJournal {
  const runningAttempts = new Map<string, Promise<unknown>>();
  const isExpired = (path: string): boolean =>
    Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) >= maxAgeMs;

  function removeExpiredRecords(): void {
    const paths = existsSync(directory) ? readdirSync(directory).map((name) => join(directory, name)) : [];
    for (const path of paths.filter(isExpired)) rmSync(path, { force: true });
  }

  async function runAttempt<T>(
    { key, content = '', selectRetention }: JournaledRequest<T>,
    action: (isRepeat: boolean) => Promise<T>,
  ): Promise<T> {
    removeExpiredRecords();
    const [path, digest] = [join(directory, `${computeDigest(key, 32)}.json`), computeDigest(content, 32)];
    const earlier = readRecord(path, requestRecordSchema);
    if (earlier && earlier.digest !== digest) throw new EditedRequestError(earlier.success);
    if (earlier?.success) return earlier.success.result as T;

    const record: RequestRecord = earlier ?? { digest, idPrefix: createUniqueId(), outputs: {}, success: null };
    const saveRecord = (): void => writeText(path, formatRecord(record), { mode: 0o600 });
    const scope: RequestScope = {
      idPrefix: record.idPrefix,
      idCount: 0,
      isActive: true,
      async runOperation<Output>(operationId: string, operation: () => Promise<Output>): Promise<Output> {
        if (operationId in record.outputs) return record.outputs[operationId] as Output;
        const output = await operation();
        record.outputs[operationId] = output;
        saveRecord();
        return output;
      },
    };
    if (!earlier) saveRecord();
    try {
      const result = await requestScopes.run(scope, action, earlier !== null);
      const retention = selectRetention?.(result) ?? 'result';
      if (retention === 'nothing') rmSync(path, { force: true });
      else if (retention === 'result') {
        record.success = { result: result ?? null };
        saveRecord();
      }
      return result;
    } catch (error) {
      const { code, error: message } = toFailure(error);
      if (isOutcomeUnknown(code) || Object.keys(record.outputs).length > 0) throw error;
      rmSync(path, { force: true });
      throw earlier ? new UserError(code, `${message} An earlier attempt may have taken effect.`) : error;
    } finally {
      scope.isActive = false;
    }
  }

  return {
    runOnce(request, action) {
      const startAttempt = (): ReturnType<typeof action> => runAttempt(request, action);
      const attempt = (runningAttempts.get(request.key) ?? Promise.resolve()).then(startAttempt, startAttempt);
      runningAttempts.set(request.key, attempt);
      return attempt.finally(() => runningAttempts.get(request.key) === attempt && runningAttempts.delete(request.key));
    },
  };
}
