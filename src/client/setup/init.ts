import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { excludeFormanFiles } from '../../adapters/git/repository.js';
import { writeDurably } from '../../adapters/storage/backup/durable-files.js';
import { writeText } from '../../adapters/storage/files.js';
import { deleteNotices } from '../../adapters/storage/notices.js';
import { describeLinearAccount, type LinearAccount } from '../../adapters/tracker/linear/index.js';
import { type Config, loadConfig } from '../../config/config.js';
import {
  type Environment,
  getUserConfigDirectory,
  getUserEnvFilePath,
  PRIVATE_SETTINGS_FILE,
} from '../../config/paths.js';
import { loadTrustedSettings } from '../../config/settings.js';
import { approveSettings } from '../../config/trust/approve.js';
import { assertTrusted, JIRA_HOST_KEYS } from '../../config/trust/errors.js';
import { normalizeSpaces, readUserFile } from '../../config/user-file.js';
import { loadVariables } from '../../config/variables.js';
import { UserError } from '../../domain/errors.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import { assertNotAgent, type ClientContext } from '../context.js';

export type { LinearAccount };

/** The characters allowed in an API key or token. None of them needs quoting in a `.env` file. */
export const API_KEY_PATTERN = /^[\w.+/=~-]+$/;

export function resolveTrackerKind({ tracker, env, workspace }: ClientContext): TrackerKind {
  return tracker ?? loadConfig(env, workspace.root).tracker;
}

/**
 * Writes `values` under the key path `group` in the clone's private settings file, preserving comments and other keys.
 * The user chose them, so they need no approval even if that file is tracked. Returns the file's path.
 */
export function saveSettings(
  { workspace, env }: Pick<ClientContext, 'workspace' | 'env'>,
  group: string[],
  values: Record<string, unknown>,
): string {
  const path = join(workspace.records, 'config.json');
  const style = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
  let text = normalizeSpaces(readUserFile(path) ?? '{}\n');
  for (const [key, value] of Object.entries(values))
    text = applyEdits(text, modify(text, [...group, key], value, style));
  excludeFormanFiles(workspace.gitDir);
  writeDurably(workspace, path, text);
  const writtenKeys = Object.keys(values).map((key) => [...group, key].join('.'));
  const { settings } = loadTrustedSettings(env, workspace.root).trust;
  approveSettings(
    env,
    workspace.root,
    settings.filter(({ file, key }) => file === PRIVATE_SETTINGS_FILE && writtenKeys.includes(key)),
  );
  return path;
}

/** Loads the configuration for a command that contacts Jira. Throws if the site awaits approval. */
export function loadJiraConfig({ env, workspace }: ClientContext): Config {
  const config = loadConfig(env, workspace.root);
  if (config.trust.changes.some(({ key }) => JIRA_HOST_KEYS.includes(key))) assertTrusted(config.trust);
  return config;
}

/** Makes `tracker` the default. Returns the path of the written file, or null if it was the default already. */
export function setDefaultTracker({ env, workspace }: ClientContext, tracker: TrackerKind): string | null {
  assertNotAgent(env);
  const config = loadConfig(env, workspace.root);
  // Save `local` explicitly, or a Linear key saved for another repository would override it.
  if (tracker === (tracker === 'local' ? config.settings.tracker : config.tracker)) return null;
  // The notices belong to the previous tracker and would never be refreshed.
  deleteNotices(workspace);
  return saveSettings({ env, workspace }, [], { tracker });
}

/** Whether the shell or the repository overrides the value of `name` in the user's variables file. */
export function isVariableOverridden(env: Environment, root: string | null, name: string): boolean {
  return loadVariables(env, root).values[name] !== readSavedVariable(env, name);
}

const readSavedVariable = (env: Environment, name: string): string | undefined =>
  loadVariables({ ...env, [name]: '' }, null).values[name];

/** Returns the path of the user's variables file if it sets LINEAR_API_KEY. */
export function findSavedKeyFile(env: Environment): string | null {
  return readSavedVariable(env, 'LINEAR_API_KEY') ? getUserEnvFilePath(env) : null;
}

export function checkLinearKey(env: Environment, apiKey: string): Promise<LinearAccount> {
  if (!API_KEY_PATTERN.test(apiKey)) {
    throw new UserError(
      'bad_input',
      'That is not an API key. Make one at linear.app/settings/account/security, and paste it alone.',
    );
  }
  return describeLinearAccount({ apiKey, apiUrl: loadVariables(env, null).values.LINEAR_API_URL });
}

/**
 * Sets `values` in the user's variables file, preserving other lines. An undefined value removes the variable. Returns
 * the file's path.
 */
export function saveVariables(env: Environment, values: Environment): string {
  const path = getUserEnvFilePath(env);
  const isReplaced = (line: string): boolean =>
    (/^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1]?.toUpperCase() ?? '') in values;
  const otherLines = (readUserFile(path) ?? '')
    .trimEnd()
    .split(/\r?\n/)
    .filter((line, index) => (line || index > 0) && !isReplaced(line));
  const added = Object.entries(values).flatMap(([name, value]) => (value ? [`${name}=${value}`] : []));
  mkdirSync(getUserConfigDirectory(env), { recursive: true, mode: 0o700 });
  writeText(path, `${[...otherLines, ...added].join('\n')}\n`, { mode: 0o600, durable: true });
  return path;
}
