import type { RepositoryFiles } from './repository-files.js';

/** Everything that detection depends on. */
export interface DetectionContext {
  files: RepositoryFiles;
  /** The files that select the package managers and build tools: those of the commit that the commands will run on. */
  toolchainFiles: RepositoryFiles;
  configuredSetup: string | undefined;
  configuredChecks: string[] | undefined;
  platform: NodeJS.Platform;
  /** Returns true if `name` is installed on this machine. */
  hasProgram(name: string): boolean;
}
