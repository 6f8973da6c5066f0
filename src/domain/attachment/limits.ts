const MEGABYTE = 1024 * 1024;

/** The limits of one ticket, and of one push. */
export const MAX_ATTACHMENT_COUNT = 20;
export const MAX_ATTACHMENT_BYTES = 20 * MEGABYTE;
export const MAX_TOTAL_ATTACHMENT_BYTES = 50 * MEGABYTE;

export function formatFileSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < MEGABYTE ? `${Math.ceil(bytes / 1024)} KB` : `${Math.ceil((bytes / MEGABYTE) * 10) / 10} MB`;
}

/** Returns why a file of `size` bytes cannot be added to the `accepted` files, or null. */
export function findLimitViolation(accepted: { size: number }[], size: number): string | null {
  if (size > MAX_ATTACHMENT_BYTES) return `it is larger than the limit of ${formatFileSize(MAX_ATTACHMENT_BYTES)}`;
  if (accepted.length >= MAX_ATTACHMENT_COUNT) return `a ticket takes at most ${MAX_ATTACHMENT_COUNT} attachments`;
  return accepted.reduce((sum, file) => sum + file.size, size) > MAX_TOTAL_ATTACHMENT_BYTES
    ? `a ticket's attachments take at most ${formatFileSize(MAX_TOTAL_ATTACHMENT_BYTES)} in total`
    : null;
}
