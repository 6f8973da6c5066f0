import type { ConfigEntry } from './user-config.js';

// Git starts a content filter in the worktree, where `./clean.sh`, `npx tool` or `python -m tool` would load code that
// a confined process wrote, and Git LFS would read its `.lfsconfig`. These overrides start it in the user's checkout.

export const CHECKOUT_VARIABLE = 'FORMAN_CHECKOUT';

const ENTER_CHECKOUT = `worktree=$PWD; cd "$${CHECKOUT_VARIABLE}" || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE`;

/** Git LFS truncates its input if a small file has the same relative path, so it cannot run in the checkout's root. */
const ENTER_OBJECT_DIRECTORY = [
  'GIT_DIR=$(git rev-parse --absolute-git-dir) && GIT_WORK_TREE=$PWD && export GIT_DIR GIT_WORK_TREE',
  'cd "$(git rev-parse --git-path objects)" || exit',
].join(' && ');

/** A filter that opens `%f` instead of reading stdin does not find a new file in the checkout, and may print nothing. */
function rejectEmptyOutput(command: string): string {
  const runToFile = `output=$(mktemp) && trap 'rm -f "$output"' EXIT && (${command}\n) > "$output" || exit`;
  return `${runToFile}; [ -s "$output" ] || [ ! -s "$worktree"/%f ] || exit; cat "$output"`;
}

/** Returns the config overrides for a git command in a worktree. They need `CHECKOUT_VARIABLE` in the environment. */
export function buildFilterOverrides(userConfig: ConfigEntry[]): Record<string, string> {
  const filters = [...new Map(userConfig)].filter(
    ([key, command]) => command && /^filter\..+\.(clean|smudge|process)$/.test(key),
  );
  return Object.fromEntries(
    filters.map(([key, command]) => {
      if (key.startsWith('filter.lfs.')) return [key, `${ENTER_CHECKOUT}; ${ENTER_OBJECT_DIRECTORY}; ${command}`];
      const mayOpenFile = key.endsWith('.clean') && command.includes('%f');
      return [key, `${ENTER_CHECKOUT}; ${mayOpenFile ? rejectEmptyOutput(command) : command}`];
    }),
  );
}
