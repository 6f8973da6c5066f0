import { type ParseError, printParseErrorCode } from 'jsonc-parser';
import { toSingleLine } from '../domain/text.js';

/** Characters from word processors and web pages that resemble valid JSON syntax. */
const CONFUSABLE_CHARACTERS: [RegExp, string][] = [
  [/^\p{Zs}/u, 'a non-breaking space'],
  [/^[“”‘’„]/, 'a curly quote'],
];

/** Formats a parse error in `text`, such as `invalid symbol on line 3, at NaN`. */
export function describeJsonError(text: string, { error, offset, length }: ParseError): string {
  const token = text.slice(offset, offset + length);
  const errorName = printParseErrorCode(error).replace(/\B[A-Z]/g, ' $&');
  const tokenDescription =
    CONFUSABLE_CHARACTERS.find(([pattern]) => pattern.test(token))?.[1] ?? toSingleLine(token, 20);
  return `${errorName.toLowerCase()} on line ${text.slice(0, offset).split('\n').length}${tokenDescription && `, at ${tokenDescription}`}`;
}
