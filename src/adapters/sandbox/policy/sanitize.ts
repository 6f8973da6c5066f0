import { isSecretVariable } from '../../../domain/secrets.js';

const VARIABLE_REFERENCE = /\$\{(\w+)[^}]*\}/g;
const URL_USER_INFO = /(?<=\bhttps?:\/\/)[^/\s"']*@/gi;
/** Captures the last segment of each key on a line, as in `//host/:_authToken=` and `{ token = "" }`. */
const ASSIGNED_KEY = /([\w-]+)["']?\s*=|^\s*["']?(?:\S*:)?([\w-]+)["']?:?\s+\S/g;

const isSecretKey = (key: string): boolean =>
  /extraheader|npmAuth|smtppass|^helper$/i.test(key) || isSecretVariable(key.replaceAll('-', '_'), '');

const listKeys = (line: string): string[] =>
  [...line.matchAll(ASSIGNED_KEY)].map((match) => match[1] ?? match[2] ?? '');

/** Returns true if the configuration file `text` has a secret key, or a URL with a user name or password. */
export function containsCredential(text: string): boolean {
  return text
    .split('\n')
    .some((line) => line.search(URL_USER_INFO) >= 0 || isSecretVariable('', line) || listKeys(line).some(isSecretKey));
}

/** Settings that name a directory or a proxy that a confined process cannot use. */
const UNUSABLE_KEY =
  /^((https?[-_]?)?proxy|no-?proxy|prefix|cache|tmp|(cache|store|state|target|global|global-bin|logs)-(dir|folder)|yarn-?path|yarn-offline-mirror|GO(PATH|CACHE|MODCACHE|BIN|TMPDIR))$/i;

export const isUnusableKey = (key: string): boolean => UNUSABLE_KEY.test(key);

/**
 * Returns `text`, a value or a whole line, without credentials, or null if it must be omitted. A `${NAME}` reference
 * is kept if `env` has that variable.
 */
export function sanitizeSetting(keys: string[], text: string, env: Record<string, string>): string | null {
  if (keys.some(isUnusableKey)) return null;
  const references = [...text.matchAll(VARIABLE_REFERENCE)];
  if (references.some(([reference, name = '']) => !(name in env) && !reference.includes('-'))) return null;
  if (keys.some(isSecretKey))
    return keys.length === 1 && /(^|[=\s])["']?\$\{\w+\??\}["']?\s*$/.test(text) ? text : null;
  const sanitized = text.replace(URL_USER_INFO, (userInfo) => (/\$\{\w+\}:?@$/.test(userInfo) ? userInfo : ''));
  return references.length === 0 && isSecretVariable('', sanitized) ? null : sanitized;
}

/** Sanitizes an INI, TOML or `.yarnrc` file line by line. Comments are removed, since they often hold old tokens. */
export function sanitizeLines(text: string, env: Record<string, string>): string {
  return text
    .replace(/^.*=\s*("""|''')[\s\S]*?\1/gm, '')
    .split(/\r?\n/)
    .filter((line) => !/^\s*([#;]|$)/.test(line))
    .map((line) => line.replace(/\s+[#;]\s[^"']*$/, ''))
    .flatMap((line) => sanitizeSetting(listKeys(line), line, env) ?? [])
    .map((line) => `${line}\n`)
    .join('');
}

/** Sanitizes a parsed YAML value. Returns undefined if it must be omitted. */
export function sanitizeValue(key: string, value: unknown, env: Record<string, string>): unknown {
  if (Array.isArray(value)) return value.flatMap((item) => sanitizeValue(key, item, env) ?? []);
  if (typeof value === 'object' && value !== null)
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, sanitizeValue(name, item, env)]));
  if (typeof value === 'boolean') return value;
  const sanitized = sanitizeSetting([key], String(value), env);
  return sanitized === null ? undefined : typeof value === 'string' ? sanitized : value;
}
