// A code host still links a reference in backticks in a commit message, but reads no keyword before it.

/** The start of a text counts as a keyword, because the type `fix: ` may precede it. */
const CLOSING_REFERENCE =
  /(?<=^|\b(?:(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?):? {1,5}(?:issues? )?)(?:(?:[\w.-]{1,100}\/[\w.-]{1,100})?#|GH-|https?:\/\/\S{1,200}\/issues\/)\d+\b/gi;
/** Matches a code span or a URL, or in its group a word that commitlint reads as a reference. */
const FOOTER_REFERENCE = /`[^`\n]{0,200}`|\bhttps?:\/\/\S+|((?<![\w./-])[\w./-]{0,200}#[\w-]+)(?=[\s,;)\]]|$)/g;
const MENTION = /`[^`]{0,200}`|((?<![\w.])@[\w-]+(?:\/[\w-]+)?)/g;

const quoteGroup = (match: string, group?: string): string => (group ? `\`${group}\`` : match);

/** Keeps "fixes #1" in the text of a ticket or an agent from closing that issue. */
export const quoteClosingReferences = (text: string): string => text.replace(CLOSING_REFERENCE, '`$&`');

/** Keeps "@name" from notifying someone when a release tool publishes `markdown`. */
export const quoteMentions = (markdown: string): string => markdown.replace(MENTION, quoteGroup);

/** commitlint starts the footer at the first line with a reference, and then misses a blank line or the body. */
export const quoteFooterReferences = (body: string): string => body.replace(FOOTER_REFERENCE, quoteGroup);
