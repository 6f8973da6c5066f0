import { join } from 'node:path';
import type { WorktreeLocation } from '../git/git.js';

/** The paths of one check tree. They never change, because set-up output such as a virtualenv is not relocatable. */
export interface TreeLayout extends WorktreeLocation {
  index: number;
  /** The parent of all paths below. Confined processes can write only `cacheDirectory` and `reportDirectory`. */
  dataDirectory: string;
  /** The sandbox's `cacheRoot`. */
  cacheRoot: string;
  cacheDirectory: string;
  reportDirectory: string;
  backupDirectory: string;
  setupRecordFile: string;
  sourcesFile: string;
  outputsFile: string;
  /** Exists while the tree may contain a secret. */
  secretMarkerFile: string;
}

/** Returns the directory of the check trees, given that of the agents' worktrees. */
export const getCheckTreesDirectory = (worktreesDirectory: string): string => join(worktreesDirectory, 'checks');

export function getTreeLayout(poolDirectory: string, index: number): TreeLayout {
  const dataDirectory = join(poolDirectory, `${index}.data`);
  return {
    index,
    path: join(poolDirectory, String(index)),
    dataDirectory,
    gitDir: join(dataDirectory, 'repository'),
    cacheRoot: join(dataDirectory, 'sandbox'),
    cacheDirectory: join(dataDirectory, 'sandbox', 'cache'),
    reportDirectory: join(dataDirectory, 'reports'),
    backupDirectory: join(dataDirectory, 'backup'),
    setupRecordFile: join(dataDirectory, 'setup.json'),
    sourcesFile: join(dataDirectory, 'sources.json'),
    outputsFile: join(dataDirectory, 'outputs.json'),
    secretMarkerFile: join(dataDirectory, 'has-secrets'),
  };
}
