import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';

/** Lines that arrive within this interval count as one paste, for terminals without bracketed paste mode. */
const PASTE_INTERVAL_MS = 25;
const history: string[] = [];

/**
 * Reads one message with line editing, or null on Ctrl-D. A multi-line paste is one message, and a trailing backslash
 * continues a line.
 */
export function readMessage(): Promise<string | null> {
  const { stdin, stderr } = process;
  return new Promise((resolve) => {
    const lines: string[] = [];
    let pasting = false;
    let timer: NodeJS.Timeout | undefined;
    let message: string | null = null;
    const reader = createInterface({ input: stdin, output: stderr, terminal: true, history, prompt: '> ' });
    // Node 20 sets this to false during a paste, and then appends text to the line instead of inserting it at the
    // cursor.
    Object.defineProperty(reader, 'isCompletionEnabled', { get: () => true, set: () => {} });
    const onKey = (_: unknown, key?: { name?: string }): void => {
      if (key?.name === 'paste-start' || key?.name === 'paste-end') pasting = key.name === 'paste-start';
    };
    stdin.on('keypress', onKey);
    stderr.write('\u001b[?2004h');
    reader
      .on('line', (line) => {
        lines.push(line.replace(/\\$/, pasting ? '\\' : ''));
        clearTimeout(timer);
        reader.setPrompt('');
        if (pasting || line.endsWith('\\')) return;
        timer = setTimeout(() => {
          if (reader.line !== '' || pasting) return;
          message = lines.join('\n').trim();
          reader.close();
        }, PASTE_INTERVAL_MS);
      })
      .on('SIGINT', () => {
        reader.removeAllListeners('close').close();
        stderr.write('\u001b[?2004l');
        process.emit('SIGINT');
      })
      .on('close', () => {
        stdin.off('keypress', onKey);
        stderr.write(`\u001b[?2004l${message === null ? '\n' : ''}`);
        resolve(message);
      })
      .prompt();
  });
}

/** Returns true if the editor exits with code 0. VISUAL or EDITOR can include arguments, such as `code --wait`. */
export function openInEditor(path: string): boolean {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  return spawnSync('sh', ['-c', `${editor} "$1"`, 'sh', path], { stdio: 'inherit' }).status === 0;
}
