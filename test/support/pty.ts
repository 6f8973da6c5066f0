import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { CLI_PATH, type TestEnvironment } from './test-environment.js';
import { waitUntil } from './wait.js';

export const hasTmux = spawnSync('tmux', ['-V']).status === 0;

const EXIT_CODE_PATTERN = /exit (\d+)\./;
let sessionCount = 0;

/** Runs forman with `args` in a pseudo-terminal on a dedicated tmux server, which `waitForExit` kills. */
export function startInTerminal(
  testEnv: TestEnvironment,
  args: string[],
  env: Record<string, string> = {},
  columns = 140,
) {
  const socket = join(testEnv.dir, `tmux${++sessionCount}`);
  const runTmux = (...tmuxArgs: string[]) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...tmuxArgs], {
      cwd: testEnv.root,
      env: { ...testEnv.env, ...env },
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const script = `trap : INT; ${quote([process.execPath, CLI_PATH, ...args])}; echo "exit $?."; sleep 120`;
  runTmux('new-session', '-d', '-x', String(columns), '-y', '200', 'sh', '-c', script);
  const captureScreen = () => runTmux('capture-pane', '-p', '-J').trimEnd();
  const waitForScreen = (description: unknown, predicate: (text: string) => boolean) =>
    waitUntil(() => [captureScreen()].find(predicate)).catch(() => {
      const lastScreen = captureScreen();
      runTmux('kill-server');
      throw new Error(`Timed out waiting for ${description} on the screen:\n${lastScreen}`);
    });
  const waitForText = (expected: string | RegExp) =>
    waitForScreen(expected, (text) => (typeof expected === 'string' ? text.includes(expected) : expected.test(text)));
  return {
    captureScreen,
    waitForText,
    /** Waits until `question` has been printed `count` times and the input prompt is shown. */
    waitForPrompt: (question: string, count = 1) =>
      waitForScreen(question, (text) => text.split(question).length > count && text.endsWith('>')),
    sendKeys: (...keys: string[]) => runTmux('send-keys', ...keys),
    typeLine(text: string) {
      runTmux('send-keys', '-l', text);
      runTmux('send-keys', 'Enter');
    },
    pasteText(text: string) {
      runTmux('set-buffer', text);
      runTmux('paste-buffer', '-p');
    },
    async waitForExit() {
      const lastScreen = await waitForText(EXIT_CODE_PATTERN);
      runTmux('kill-server');
      return { code: Number(EXIT_CODE_PATTERN.exec(lastScreen)?.[1]), screen: lastScreen };
    },
  };
}
