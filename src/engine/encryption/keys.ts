import { createHmac, randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText, writeText } from '../../adapters/storage/files.js';
import { type Environment, getUserConfigDirectory } from '../../config/paths.js';
import { UserError } from '../../domain/errors.js';
import type { ServerTarget } from '../target.js';

export interface EngineKey {
  /** Identifies the key in a payload, without revealing it. */
  id: string;
  cipherKey: Buffer;
}

/** The first key encrypts. Any of them decrypts. */
export type Keyring = [EngineKey, ...EngineKey[]];

const MIN_KEY_LENGTH = 32;

export function createOtherKeyError(runName: string): UserError {
  return new UserError(
    'engine_key',
    `${runName} is not encrypted with this machine's engine key. Use the machine that started it, and upgrade forman there, or set FORMAN_ENGINE_KEY here to the contents of that machine's ~/.config/forman/engine.key.`,
  );
}

function deriveKey(secret: string, source: string): EngineKey {
  if (secret.length < MIN_KEY_LENGTH)
    throw new UserError(
      'engine_key',
      `${source} is not an engine key: it has fewer than ${MIN_KEY_LENGTH} characters. Restore the original key, or create one with \`openssl rand -hex 32\`.`,
    );
  const deriveBytes = (label: string): Buffer => createHmac('sha256', secret).update(label).digest();
  return { id: deriveBytes('key id').toString('hex', 0, 8), cipherKey: deriveBytes('payload encryption') };
}

function readKeyFile(path: string): EngineKey | null {
  const secret = readText(path);
  return secret === null ? null : deriveKey(secret.trim(), path);
}

/** A hard link cannot replace a file, so concurrent callers all get the first caller's complete key. */
function createKeyFile(path: string): EngineKey {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const secret = randomBytes(32).toString('hex');
  const temporaryPath = `${path}.${process.pid}`;
  try {
    writeFileSync(temporaryPath, `${secret}\n`, { mode: 0o600, flush: true });
    linkSync(temporaryPath, path);
    return deriveKey(secret, path);
  } catch (error) {
    const concurrentKey = readKeyFile(path);
    if (!concurrentKey) throw error;
    return concurrentKey;
  } finally {
    rmSync(temporaryPath, { force: true });
  }
}

/** Returns the key of the built-in server's database, and creates it on first use. */
export function loadLocalKey(home: string): EngineKey {
  const directory = join(home, 'server');
  const [keyPath, idPath] = [join(directory, 'engine.key'), join(directory, 'engine.key-id')];
  const expectedId = readText(idPath);
  const key = readKeyFile(keyPath) ?? (expectedId ? null : createKeyFile(keyPath));
  if (key && !expectedId) writeText(idPath, key.id);
  else if (!key || key.id !== expectedId)
    throw new UserError(
      'engine_key',
      `${keyPath} ${key ? 'is not the key that encrypted the runs in its directory' : 'is missing, and the runs in its directory are encrypted with it'}. Restore it from a backup. Otherwise run \`forman down\` and delete ${directory}; \`forman pull ID\` then continues a run from its record in .forman/.`,
    );
  return key;
}

export const getUserKeyPath = (ambient: Environment): string => join(getUserConfigDirectory(ambient), 'engine.key');

/** On an external server, the key file still opens the runs that began before FORMAN_ENGINE_KEY was set. */
export function loadKeyring(
  { home, external }: Pick<ServerTarget, 'home' | 'external'>,
  ambient: Environment,
): Keyring {
  if (!external) return [loadLocalKey(home)];
  const fileKey = readKeyFile(getUserKeyPath(ambient));
  const secret = ambient.FORMAN_ENGINE_KEY?.trim();
  if (!secret) return [fileKey ?? createKeyFile(getUserKeyPath(ambient))];
  return [deriveKey(secret, 'FORMAN_ENGINE_KEY'), ...(fileKey ? [fileKey] : [])];
}
