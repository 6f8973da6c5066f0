export interface FileVersion {
  path: string;
  /** Empty for a file whose content the regression proof does not need. */
  text: string;
}

/** `before` is null for an added file, and `after` for a deleted one. Their paths differ for a renamed file. */
export interface FileChange {
  before: FileVersion | null;
  after: FileVersion | null;
  /** False if only the path or the mode changed. */
  hasNewContent: boolean;
}

export function getChangePath({ before, after }: Pick<FileChange, 'before' | 'after'>): string {
  return after?.path ?? before?.path ?? '';
}

/** A file's content in the commit that has the base's source and the branch's tests. Null deletes the file. */
export type OverlayContent = 'branch' | { text: string } | null;
export type Overlay = Map<string, OverlayContent>;
