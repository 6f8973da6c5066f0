import { join } from 'node:path';
import * as z from 'zod/mini';
import { readRecord, writeRecord } from '../adapters/storage/files.js';
import { getWorkerFiles, workerRecordSchema } from '../engine/process/process-files.js';
import type { ServerTarget } from '../engine/target.js';

// Anyone can write an unencrypted history, so one is trusted only in a clone whose previous worker did not encrypt, and
// only as far as it went when the first new worker searched the server. This record holds the result of that search.

export const WORKFLOW_TYPES = ['ticket', 'plan', 'filing', 'dispatcher'] as const;
export type WorkflowType = (typeof WORKFLOW_TYPES)[number];

export interface PlaintextExecution {
  workflowId: string;
  runId: string;
  type: WorkflowType;
  /** The length of the history at the search. Undefined if the execution was closed then, or has been migrated. */
  trustedEventCount?: number;
}

/** For each server, the executions that remain to be migrated or erased. Null until that server has been searched. */
const upgradeRecordSchema = z.lazy(() =>
  z.record(
    z.string(),
    z.nullable(
      z.array(
        z.object({
          workflowId: z.string(),
          runId: z.string(),
          type: z.enum(WORKFLOW_TYPES),
          trustedEventCount: z.optional(z.number()),
        }),
      ),
    ),
  ),
);

const LOCAL_SERVER_KEY = 'local';
const getRecordPath = (workspaceDirectory: string): string => join(workspaceDirectory, 'upgrade.json');
const formatServerKey = ({ address, namespace }: { address: string; namespace: string }): string =>
  `${address} ${namespace}`;
const getServerKey = (target: ServerTarget): string => (target.external ? formatServerKey(target) : LOCAL_SERVER_KEY);

/** Call this before the worker record is replaced. */
export function recordPendingUpgrade(workspaceDirectory: string): void {
  const worker = readRecord(getWorkerFiles(workspaceDirectory).record, workerRecordSchema);
  if (worker && !worker.keyId)
    writeRecord(getRecordPath(workspaceDirectory), { [LOCAL_SERVER_KEY]: null, [formatServerKey(worker)]: null });
}

/** Returns null if `target` must still be searched. */
export function readUpgradeRecord(workspaceDirectory: string, target: ServerTarget): PlaintextExecution[] | null {
  const executions = readRecord(getRecordPath(workspaceDirectory), upgradeRecordSchema)?.[getServerKey(target)];
  return executions === undefined ? [] : executions;
}

export function writeUpgradeRecord(
  workspaceDirectory: string,
  target: ServerTarget,
  executions: PlaintextExecution[],
): void {
  const path = getRecordPath(workspaceDirectory);
  // If the built-in server has the executions, no external server that later takes its address must be searched.
  const sameAddress = executions.length > 0 && { [formatServerKey(target)]: [] };
  writeRecord(path, { ...readRecord(path, upgradeRecordSchema), ...sameAddress, [getServerKey(target)]: executions });
}
