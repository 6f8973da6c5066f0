import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findSecrets, replaceSecrets } from '../../../src/domain/secret-matcher.js';

const ENCODERS: Record<string, (text: string) => string> = {
  base64: (text) => Buffer.from(text).toString('base64'),
  'wrapped base64': (text) => Buffer.from(text).toString('base64').replace(/.{8}/g, '$&\r\n'),
  base64url: (text) => Buffer.from(text).toString('base64url'),
  hexadecimal: (text) => Buffer.from(text).toString('hex'),
  'a URL component': encodeURIComponent,
  'a form': (text) => String(new URLSearchParams({ text })),
  JSON: (text) => JSON.stringify(text),
  'JSON inside JSON': (text) => JSON.stringify(JSON.stringify(text)),
};

test.each(Object.keys(ENCODERS))('a secret is found in %s, at any offset', (name) => {
  const secrets = fc.string({ minLength: 8, unit: fc.constantFrom(...'aZ9 /+"\\&%é?~日') });
  const property = fc.property(secrets, fc.string(), fc.string(), (secret, prefix, suffix) => {
    expect(findSecrets(ENCODERS[name](prefix + secret + suffix), [secret])[0]?.secret).toBe(secret);
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test('overlapping secrets are replaced together, and the surrounding lines are kept', () => {
  expect(replaceSecrets('a\n\nabcd-1234-wxyz\r\nb', ['abcd-1234', '1234-wxyz'])).toBe('a\n\n[redacted]\r\nb');
});
