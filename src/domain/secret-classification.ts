import { MIN_SECRET_LENGTH } from './secret-matcher.js';
import { findEmbeddedSecrets, isDistinctiveValue, isSecretVariable } from './secrets.js';

// Decides which values of a configuration file are secrets. A wrong "yes" refuses valid commits and corrupts text, so a
// value under an ordinary name must look generated.

/** Names of settings that describe or locate something. Only a random value under such a name is a secret. */
const DESCRIPTIVE_NAME =
  /(^|_)(ENV(IRONMENT)?|HOST(NAME)?|DOMAIN|ORIGINS?|PORT|REGION|ZONE|TZ|TIMEZONE|LOCALE|LANG(UAGE)?|(USER|FILE|DB)?NAME|TITLE|DESCRIPTION|USER|EMAIL|MODEL|LLM|ENGINE|IMAGE|TAG|VERSION|LEVEL|MODE|TYPE|FORMAT|PROVIDER|DRIVER|BACKEND|STRATEGY|ALGORITHM|HEADER|SCOPES?|PREFIX|BUCKET|QUEUE|TOPIC|TABLE|DATABASE|DB|PROJECT(_ID)?|BRANCH|PATH|FILE|DIR(ECTORY)?|OPTIONS|FLAGS|TIMEOUT|TTL)$/i;
const PLACEHOLDER = /change.?(me|this|it)|replace.?me|^your[\W_]|placeholder|x{6}|^<.*>$/i;
/** A reference to another variable, or an expression in a source file. */
const EXPRESSION = /^\$\{.*\}$|^\$[A-Z_]+$|^(process|os|import|env)\.|^[\w.]+\(.*\)$/;
const URL_PATTERN = /^[a-z][\w+.:-]{0,30}:\/\/[^/?#]*(.*)$/is;
const PATH_PATTERN = /^(\.{0,2}|~)\/[\w./@ -]+$/;
/** A host, an email address, a file name, a version or a date. */
const LOCATOR = /^[\w@/+-]+(\.[\w@/-]+)*\.[a-z]{2,12}(:\d+)?$|^[\^~v]?[\d.:TZ+-]+(-[a-z]+[.\d]*)?$/;

const countMatches = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

const CAMEL_CASE_WORDS = /^[a-z]*([A-Z][a-z]+)+$/;

/** True for a base64 token, whose symbols can split it into segments that are too short to judge. */
function isBase64Like(text: string): boolean {
  if (!/^[\w+/-]{16,}={0,2}$/.test(text) || CAMEL_CASE_WORDS.test(text)) return false;
  const hasMixedCase = [/[A-Z]/g, /[a-z]/g].every((pattern) => countMatches(text, pattern) >= text.length / 5);
  return hasMixedCase && countMatches(text, /[a-z\d](?=[A-Z])|[A-Za-z](?=\d)/g) >= 2;
}

/** True if `text` has a run of letters and digits that no word or identifier resembles. */
function hasRandomSegment(text: string): boolean {
  if (isBase64Like(text)) return true;
  return (text.match(/[A-Za-z\d]{8,}/g) ?? []).some((segment) => {
    const digitBoundaryCount = countMatches(segment, /\d(?=\D)|\D(?=\d)/g);
    if (digitBoundaryCount >= (segment.length < 16 ? 4 : 3)) return true;
    if (segment.length < 16 || CAMEL_CASE_WORDS.test(segment)) return false;
    const hasManyDigits = digitBoundaryCount > 0 && countMatches(segment, /\d/g) >= 6;
    return hasManyDigits || countMatches(segment, /[a-z][A-Z]/g) >= segment.length / 5;
  });
}

/** True for a password that a person made up, such as `plum-orchard-42`. */
function isPasswordLike(value: string): boolean {
  if (value.length < 12 || /[\s,]/.test(value) || !/[a-z]/i.test(value) || LOCATOR.test(value)) return false;
  const isPassphrase = value.length >= 20 && countMatches(value, /[a-z]{3,}/gi) >= 4 && !value.includes('/');
  return isPassphrase || /\d\d|[a-z]\d[a-z]|\w[!#$%&]|secret|passw/i.test(value);
}

function selectCandidates(name: string, value: string): string[] {
  const embeddedSecrets = findEmbeddedSecrets(value);
  if (embeddedSecrets.length > 0) return embeddedSecrets;
  const urlPath = URL_PATTERN.exec(value)?.[1];
  if (urlPath !== undefined) return urlPath.split(/[/?&=#;]/).filter(hasRandomSegment);
  if (isSecretVariable(DESCRIPTIVE_NAME.test(name) ? '' : name, value)) return [value];
  if (PATH_PATTERN.test(value) && value.length < 20) return [];
  if (/\s/.test(value)) return value.split(/[\s"',;]+/).filter((word) => word.length >= 16 && hasRandomSegment(word));
  if (hasRandomSegment(value)) return LOCATOR.test(value) ? [] : [value];
  return !DESCRIPTIVE_NAME.test(name) && isPasswordLike(value) ? [value] : [];
}

/** Returns the secrets in one value of a configuration file. `name` is its key, or empty if it has none. */
export function selectSecrets(name: string, value: string): string[] {
  if (value.length < MIN_SECRET_LENGTH) return [];
  const snakeCaseName = name.replace(/([a-z\d])([A-Z])/g, '$1_$2').replace(/\W+/g, '_');
  return selectCandidates(snakeCaseName, value).filter(
    (candidate) =>
      candidate.length >= MIN_SECRET_LENGTH &&
      (hasRandomSegment(candidate) ||
        (isDistinctiveValue(candidate) &&
          ![PLACEHOLDER, EXPRESSION, PATH_PATTERN].some((pattern) => pattern.test(candidate)))),
  );
}
