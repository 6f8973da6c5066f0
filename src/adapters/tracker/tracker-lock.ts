import { join } from 'node:path';
import { assertCheckoutInPlace } from '../storage/checkout-location.js';
import { withLock } from '../storage/file-lock.js';
import { getPrivateDirectory, type Workspace } from '../storage/workspace.js';

/** The lock is in `.git`, because deleting a held lock's file with `.forman/` would admit a second holder. */
export async function withTrackerLock<T>(workspace: Workspace, name: string, action: () => T | Promise<T>): Promise<T> {
  assertCheckoutInPlace(workspace);
  return withLock(join(getPrivateDirectory(workspace), 'locks', `${name}.lock`), action);
}
