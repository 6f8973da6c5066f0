import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { collectSecretValues, createRedactor, redactJson, removeSecretVariables } from '../../../src/domain/secrets.js';

const DIRECTORIES = { home: '/home/al', root: '/home/al/app', worktrees: '/home/al/state/worktrees' };

test('variables with secret names or values are removed, and other variables are kept', () => {
  const ordinary = {
    PATH: '/bin',
    PWD: '/a',
    GIT_AUTHOR_NAME: 'Al',
    MAX_TOKENS: '5',
    KEYBOARD: 'uk',
    URL: 'ssh://git@host/a',
  };
  const names = [
    'NPM_TOKEN',
    'API_TOKENS',
    'PGPASSWORD',
    'MYSQL_PWD',
    'SSH_AUTH_SOCK',
    'PRIVATEKEY',
    'TEMPORAL_ADDRESS',
  ];
  const byValue = {
    A: 'postgres://u:p@host/db',
    B: `https://${'t'.repeat(30)}@host/a.git`,
    C: 'Server=db;Password=p;',
    D: 'Authorization: Bearer abc',
    E: `ghp_${'x'.repeat(20)}`,
  };
  const env = { ...ordinary, ...byValue, ...Object.fromEntries(names.map((name) => [name, 'x'])) };
  expect(removeSecretVariables(env, () => false)).toEqual(ordinary);
});

test("passEnv allows a secret variable, but never one of forman's credentials", () => {
  expect(removeSecretVariables({ NPM_TOKEN: 'x', GH_TOKEN: 'y', LINEAR_API_KEY: 'z' }, () => true)).toEqual({
    NPM_TOKEN: 'x',
  });
});

test('a secret GIT_CONFIG_VALUE_n is emptied so that its GIT_CONFIG_KEY_n stays paired', () => {
  const env = { GIT_CONFIG_KEY_0: 'http.extraHeader', GIT_CONFIG_VALUE_0: 'AUTHORIZATION: basic abc' };
  expect(removeSecretVariables(env, () => false)).toEqual({ ...env, GIT_CONFIG_VALUE_0: '' });
});

test('values that would match ordinary text are not redacted', () => {
  const env = { A_KEY: 'password', B_KEY: '/run/key', C_KEY: 'a1', DB: 'redis://:hunter-22@host' };
  expect(collectSecretValues(env)).toEqual(['hunter-22']);
});

test('a secret is redacted even if an escape sequence splits it or it contains a shorter secret', () => {
  const secrets = fc.string({ minLength: 8 }).map((rest) => `S3${rest}`);
  const property = fc.property(
    secrets,
    fc.nat(9),
    fc.constantFrom('', '\u001b[1m'),
    (secret, splitIndex, escapeSequence) => {
      const redact = createRedactor(() => (escapeSequence ? [secret] : [secret.slice(0, 8), secret]), DIRECTORIES);
      const text = `«${secret.slice(0, splitIndex)}${escapeSequence}${secret.slice(splitIndex)}»`;
      expect(redactJson({ deep: [text] }, redact).deep[0].replace(escapeSequence, '')).toBe('«[redacted]»');
    },
  );
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test.each([
  ['at /home/al/state/worktrees/3/src/a.ts:1', 'at ./src/a.ts:1'],
  ['"/home/al/app/a" and /home/al.', '"./a" and ~.'],
  ['\u001b[31m/home/al/notes', '~/notes'],
  ['/home/alice /srv/home/al\r\n', '/home/alice /srv/home/al\r\n'],
])('%j is redacted to %j', (text, expected) => {
  expect(createRedactor(() => [], DIRECTORIES)(text)).toBe(expected);
});
