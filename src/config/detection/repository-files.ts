/** Read access to the files of one commit. Paths are normalized and relative to the root, which is `.`. */
export interface RepositoryFiles {
  hasFile(path: string): boolean;
  isExecutable(path: string): boolean;
  hasDirectory(path: string): boolean;
  /** Returns the text without a BOM and with LF line endings, or an empty string if `path` is not a file. */
  readFile(path: string): string;
  /** Returns the sorted names of the entries of `directory`. */
  listDirectory(directory: string): string[];
}
