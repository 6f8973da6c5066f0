/** Marks a commit as an agent's work. Its value is the id of the task. */
export const TASK_TRAILER = 'Forman-Task';

const TASK_TRAILER_LINE = new RegExp(`^\\s*${TASK_TRAILER}\\s*:`, 'i');
const TRAILER_LINE = /^[A-Za-z0-9-]+: /;
/** Git reads no trailer after this line. */
const SCISSORS_LINE = /^\S -{24} >8 -{24}$/;

export function removeTaskTrailer(body: string): string {
  return body
    .split('\n')
    .filter((line) => !TASK_TRAILER_LINE.test(line))
    .join('\n')
    .trim();
}

/**
 * Applies `git commit --cleanup=whitespace` to `message`, and makes `task` its only task trailer. The trailer is in the
 * last paragraph, where git parses it, whatever a hook has removed or appended. So is that for `signOff`.
 */
export function finalizeMessage(message: string, task: string | null, signOff?: string): string {
  const [subject = '', ...otherLines] = message
    .replaceAll('\0', '')
    .trim()
    .split('\n')
    .map((line) => line.trimEnd());
  const signOffLines = signOff ? [`Signed-off-by: ${signOff}`] : [];
  const bodyLines = otherLines.filter(
    (line) => !TASK_TRAILER_LINE.test(line) && !SCISSORS_LINE.test(line) && !signOffLines.includes(line),
  );
  const paragraphs = [subject, ...bodyLines]
    .join('\n')
    .trimEnd()
    .split(/\n{2,}/);
  if (task || signOff) {
    const taskLines = task ? [`${TASK_TRAILER}: ${task}`] : [];
    const lastLines = paragraphs.slice(1).at(-1)?.split('\n');
    const hasTrailers = lastLines?.every((line) => TRAILER_LINE.test(line));
    // The task comes first, because linters require `Signed-off-by` on the last line.
    paragraphs.push([...taskLines, ...(hasTrailers ? paragraphs.splice(-1) : []), ...signOffLines].join('\n'));
  }
  return `${paragraphs.join('\n\n')}\n`;
}
