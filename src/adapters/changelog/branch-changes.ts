import type { RepositoryFiles } from '../../config/detection/repository-files.js';
import type { ChangelogEntry } from '../../domain/changelog/convention.js';

/** A task's commit, as it is about to be added to the ticket's branch. */
export interface BranchChanges {
  /** With the commit applied. */
  files: RepositoryFiles;
  entry: ChangelogEntry;
  /** The files that the commit changes. */
  paths: string[];
  /** The fragments that the ticket's earlier commits added, and that still exist. */
  earlierFragments: string[];
  /** The fragments that the commit adds. */
  addedFragments: string[];
  /** True if an earlier commit added a fragment. Its deletion was then deliberate. */
  hadFragment: boolean;
  /** False for a fix, which may add a second fragment because a reviewer asks for it. */
  isBuild: boolean;
  /** An unused path for a new fragment. */
  newPath: string;
}

/** The new text by path, or null to delete the file. */
export type FragmentEdits = Map<string, string | null>;
