const LINK = String.raw`(!?)\[((?:\\.|[^[\]\\\n]){0,300})\]\(((?:[^()\n]|\(\d+\)){1,2000})\)`;
const CODE_OR_LINK_PATTERN = new RegExp(`^\`\`\`[^]*?(?:^\`\`\`|$(?![^]))|\`[^\`\\n]*\`|${LINK}`, 'gm');
const UPLOAD_TARGET_PATTERN = /^(https:\/\/uploads\.linear\.app|attachments)\//;

/** Replaces the links to images and uploads in the Markdown `description` by their names, for display as plain text. */
export function replaceAttachmentLinks(description: string): string {
  return description.replace(CODE_OR_LINK_PATTERN, (match, marker?: string, label = '', target = '') => {
    if (marker !== '!' && !UPLOAD_TARGET_PATTERN.test(target)) return match;
    return `[${marker ? 'Image' : 'File'}${label && `: ${label.replace(/\\(\W|_)/g, '$1')}`}]`;
  });
}
