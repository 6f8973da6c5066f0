import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  formatCodeBlock,
  stripControlCharacters,
  toSingleLine,
  truncate,
  truncateMiddle,
} from '../../../src/domain/text.js';

const FRAGMENTS = [
  '\u001b',
  '[',
  ']',
  '2J',
  '\u0007',
  '\u009b',
  '\r',
  '\n',
  '\u202e',
  '`',
  '```',
  '🎉',
  '字',
  'a',
  ' ',
];
const texts = fc.array(fc.constantFrom(...FRAGMENTS), { size: 'medium' }).map((fragments) => fragments.join(''));
const options = { seed: 7, numRuns: 300 };

test('stripControlCharacters keeps only newlines and tabs', () => {
  expect(stripControlCharacters('\u001b]8;;http://x\u001b\\修\u001b[31m复\t🎉\r\n')).toBe('修复\t🎉\n');
  const property = fc.property(texts, (text) => {
    expect(stripControlCharacters(text)).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
    expect(toSingleLine(text)).not.toMatch(/\p{Cc}/u);
  });
  fc.assert(property, options);
});

test('toSingleLine strips control characters and collapses whitespace for every UTF-16 code unit', () => {
  const samples = Array.from({ length: 0x10000 }, (_, code) => `a${String.fromCharCode(code)}b`);
  const normalizeText = (text: string) => stripControlCharacters(text).replace(/\s+/g, ' ').trim();
  expect([...samples, ' a', 'a ', 'a  b'].filter((text) => toSingleLine(text) !== normalizeText(text))).toEqual([]);
});

test('truncated text fits maxLength and splits no surrogate pair', () => {
  const property = fc.property(texts, fc.integer({ min: 1, max: 60 }), (text, maxLength) => {
    for (const truncated of [truncate(text, maxLength), truncateMiddle(text, maxLength)]) {
      expect(truncated.length).toBeLessThanOrEqual(maxLength);
      expect(truncated).not.toMatch(/\p{Cs}/u);
      expect(truncated === text).toBe(text.length <= maxLength);
    }
  });
  fc.assert(property, options);
});

test('the fence of a code block never occurs in its content', () => {
  const property = fc.property(texts, (text) => {
    expect(text).not.toContain(formatCodeBlock(text).split('\n')[0]);
  });
  fc.assert(property, options);
});
