/** How long the browser keeps unsent input, and so how long the board must recognise a repeat of its submission. */
export const MAX_UNSENT_INPUT_AGE_MS = 30 * 24 * 60 * 60 * 1000;
