import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { searchCards } from '../../../src/domain/board/search.js';

const isMatch = (title: string, query: string) =>
  searchCards([{ id: 'T-1', title, labels: ['billing'], parent: null }], query).length === 1;

test.each([
  ['Café', 'CAFE'],
  ['caf\u00e9', 'cafe\u0301'],
  ['Straße', 'STRASSE'],
  ['STRAẞE', 'strasse'],
  ['İstanbul ılık', 'istanbul ILIK'],
  ['Łódź Ørsted Œuvre', 'lodz orsted oeuvre'],
  ['ＡＰＩ２ ｶﾞｽ', 'api2 ガス'],
  ['ΟΔΟΣ', 'οδός'],
  ['إِضَافَـة', 'اضافة'],
  ['\u200fשָׁלוֹם', 'שלום'],
  ['user’s cart', "cart user's"],
])('%s and %s match each other', (first, second) => {
  expect([isMatch(first, second), isMatch(second, first)]).toEqual([true, true]);
});

test('every word must match, in any field, and marks that distinguish words are significant', () => {
  expect(isMatch('Round totals', 'BILLING  t-1 round')).toBe(true);
  expect([isMatch('Round totals', 'round tax'), isMatch('ガス', 'カス'), isMatch('काम', 'कम')]).not.toContain(true);
});

test('a title matches itself in any case and normalisation form', () => {
  const forms = fc.constantFrom('NFC', 'NFD', 'NFKC', 'NFKD');
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), forms, (title, form) =>
      [title, title.toUpperCase(), title.toLowerCase()].every((query) => isMatch(title, query.normalize(form))),
    ),
    { seed: 1, numRuns: 200 },
  );
});
