import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export type Environment = Record<string, string | undefined>;

export function getUserHome(env: Environment): string {
  return env.HOME || homedir();
}

/** Expands a leading `~` in `path`. */
export function expandHome(env: Environment, path: string): string {
  return path.replace(/^~(?=\/|$)/, () => getUserHome(env));
}

/** Returns the directory for the database, worktrees and logs. Different homes share no state. */
export function getFormanHome(env: Environment): string {
  return resolve(env.FORMAN_HOME || join(getUserHome(env), '.local', 'state', 'forman'));
}

export function getUserConfigDirectory(env: Environment): string {
  return env.FORMAN_CONFIG_DIR || join(getUserHome(env), '.config', 'forman');
}

export function getUserEnvFilePath(env: Environment): string {
  return join(getUserConfigDirectory(env), '.env');
}

/** Returns the download cache directory, which all homes share. */
export function getCacheDirectory(env: Environment): string {
  return join(getUserHome(env), '.cache', 'forman');
}

export const getApprovalsDirectory = (env: Environment): string => join(getUserConfigDirectory(env), 'trust');

export const SHARED_SETTINGS_FILE = 'forman.config.json';
export const PRIVATE_SETTINGS_FILE = '.forman/config.json';
