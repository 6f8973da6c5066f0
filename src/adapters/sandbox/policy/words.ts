/** Splits a whitespace-separated list. Long lists of names are written this way to keep them compact. */
export const splitWords = (text: string): string[] => text.trim().split(/\s+/);
