import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeText } from './files.js';
import type { Workspace } from './workspace.js';

/**
 * Empty files that record a request which no worker may have received.
 * `picking-stopped`: picking was stopped while the Temporal server was down. It applies until picking is enabled again.
 * `suspended`: the workspace was removed from the board. It applies until a person asks for work in it.
 */
type Marker = 'picking-stopped' | 'suspended';

type WorkspacePaths = Pick<Workspace, 'dir'>;

export function writeMarker({ dir }: WorkspacePaths, marker: Marker): void {
  writeText(join(dir, marker), '', { durable: true });
}

export function hasMarker({ dir }: WorkspacePaths, marker: Marker): boolean {
  return existsSync(join(dir, marker));
}

export function clearMarker({ dir }: WorkspacePaths, marker: Marker): void {
  rmSync(join(dir, marker), { force: true });
}
