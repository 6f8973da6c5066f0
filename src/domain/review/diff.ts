import type { ChangedFile, Finding, LineTotals } from '../verification/evidence.js';

export interface FileChange extends ChangedFile {
  status: 'added' | 'deleted' | 'renamed' | 'modified';
  isBinary: boolean;
  /** Git's octal modes. Null on the side that lacks the file. */
  oldMode: string | null;
  newMode: string | null;
}

export interface FileDiff extends FileChange {
  /** The unified diff without its file header. Null if it is omitted for its size. */
  hunks: string | null;
}

/** The changes of a run's branch between the commits `base` and `commit`. */
export interface RunDiff {
  base: string;
  commit: string;
  files: FileDiff[];
  totals: LineTotals;
  /** The findings of the latest review. `line` is null if that review was of another commit. */
  findings: Finding[];
}

const MAX_FILE_DIFF_LENGTH = 200_000;
const MAX_DIFF_LENGTH = 1_000_000;

/** Omits the hunks of the largest files, so that one generated file does not displace the source files. */
export function limitDiffSize(files: FileDiff[]): FileDiff[] {
  const getLength = ({ hunks }: FileDiff): number => hunks?.length ?? 0;
  const omittedFiles = new Set<FileDiff>();
  let totalLength = 0;
  for (const file of files.toSorted((a, b) => getLength(a) - getLength(b))) {
    totalLength += getLength(file);
    if (getLength(file) > MAX_FILE_DIFF_LENGTH || totalLength > MAX_DIFF_LENGTH) omittedFiles.add(file);
  }
  return files.map((file) => (omittedFiles.has(file) ? { ...file, hunks: null } : file));
}

/** Describes the parts of a change that its lines do not show. */
export function describeFileChange({ status, isBinary, oldMode, newMode, hunks }: FileDiff): string[] {
  const sentences = [
    oldMode && newMode && oldMode !== newMode && `Its mode changes from ${oldMode} to ${newMode}.`,
    status === 'added' && newMode === '100755' && 'It is executable.',
    status === 'added' && newMode === '120000' && 'It is a symbolic link.',
    isBinary && 'It is a binary file.',
    hunks === null && 'Its diff is too large to show. Read it on the branch.',
    hunks === '' && !isBinary && status === 'renamed' && 'Its content is unchanged.',
    hunks === '' && !isBinary && (status === 'added' || status === 'deleted') && 'It is empty.',
  ];
  return sentences.flatMap((sentence) => sentence || []);
}
