import type { Environment } from '../../../config/paths.js';
import type { RuleSet } from './rule-set.js';

/** The state that the steps of `buildSandboxPolicy` share. Directories are absolute, with symlinks resolved. */
export interface PolicyContext {
  rules: RuleSet;
  /** The process's environment before redirection. */
  env: Record<string, string>;
  /** The user's environment. Only it may locate configuration files, since `env` can name writable directories. */
  userEnv: Environment;
  home: string;
  checkout: string;
  gitDir: string;
  formanHome: string;
  temporaryRoots: string[];
  /** The existing credential files and directories. */
  credentialPaths: string[];
}
