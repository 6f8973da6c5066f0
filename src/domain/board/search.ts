import type { Card } from './card.js';

/** Lower-case letters that have no Unicode decomposition to the letter that users type in their place. */
const BASE_LETTERS: Record<string, string> = {
  ...{ æ: 'ae', ð: 'd', đ: 'd', ħ: 'h', ł: 'l', ø: 'o', œ: 'oe', þ: 'th', ŧ: 't' },
  ...{ ς: 'σ', ٱ: 'ا', ى: 'ي', ی: 'ي', ک: 'ك', '’': "'" },
};
const BASE_LETTER_PATTERN = new RegExp(`[${Object.keys(BASE_LETTERS).join('')}]`, 'gu');

/**
 * Accents, Hebrew and Arabic marks, the tatweel and invisible format characters. Indic and Thai vowel signs and kana
 * voicing marks are kept, because they distinguish words.
 */
const IGNORED_PATTERN =
  /[\u0300-\u036f]|(?=\p{M})[\p{scx=Hebrew}\p{scx=Arabic}]|\u0640|\p{Default_Ignorable_Code_Point}/gu;

/** Removes differences of case, accents, width and normalisation form. Upper-casing maps ß to SS and ı to I. */
export function foldSearchText(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replace(IGNORED_PATTERN, '')
    .replace(BASE_LETTER_PATTERN, (letter) => BASE_LETTERS[letter] ?? letter);
}

type SearchableCard = Pick<Card, 'id' | 'title' | 'parent' | 'labels'>;

/** Cards are immutable, so each is folded once and not on every keystroke. */
const searchTexts = new WeakMap<SearchableCard, string>();

function getSearchText(card: SearchableCard): string {
  const text =
    searchTexts.get(card) ?? foldSearchText([card.id, card.title, card.parent?.title, ...card.labels].join(' '));
  searchTexts.set(card, text);
  return text;
}

/** Returns the cards whose id, title, parent title and labels contain every word of `query`, in any order. */
export function searchCards<T extends SearchableCard>(cards: T[], query: string): T[] {
  const words = foldSearchText(query).match(/\S+/g) ?? [];
  return cards.filter((card) => words.every((word) => getSearchText(card).includes(word)));
}
