import { findKnownTool } from './known-tools.js';
import { parseManagerCommand } from './package-scripts.js';

/** `dependencies`: the project's own, which the set-up installs. `tools`: programs and system packages. */
export interface Install {
  kind: 'dependencies' | 'pythonLibraries' | 'tools';
  names: string[];
}

const DEPENDENCY_INSTALL =
  /^(corepack .*|go (mod (download|verify)|get( -\S+)*( \.\S*)?|work sync)|cargo fetch.*|dotnet restore.*)$/;
const PYTHON_INSTALL =
  /^((uv )?pip3? install|uv (sync|venv)|(poetry|pipenv|pdm) install|venv|virtualenv|(source|\.) \S*bin\/activate)( |$)/;
const TOOL_INSTALL =
  /^((apt|apt-get|apk|yum|dnf|brew|snap)( -\S+)* (update|install|add)|(go|cargo|pipx|gem|nvm|uv tool|uv python) b?install|rustup \S+|(npm|pnpm|bun) (i|install|add)(?=.* (-g|--global))|yarn global add)( |$)/;
const PACKAGING_TOOLS = /^(pip|setuptools|wheel|uv|poetry)$/;

/** Reduces `github.com/a/b/cmd/tool@v1` or `tool[extra]==1` to `tool`. */
function getInstalledName(specifier: string): string {
  return (
    specifier
      .replace(/(?<=.)[@=<>~[$].*/, '')
      .replace(/\/v\d+$/, '')
      .split('/')
      .at(-1) ?? ''
  );
}

function isNodeInstall(words: string[]): boolean {
  const command = parseManagerCommand(words);
  const operands = command?.rest.filter((word) => !word.startsWith('-')).join(' ');
  // `yarn ci` and `pnpm ci` run a script of that name.
  return (
    operands !== undefined &&
    (/^(i|install|)$/.test(operands) || /^(npm|bun) (ci|clean-install)( |$)/.test(`${words[0]} ${operands}`))
  );
}

/** Returns what the command `words` installs, or null if it is not a recognized install command. */
export function parseInstall(words: string[]): Install | null {
  const text = words
    .join(' ')
    .replace(/^sudo (-\S+ )*/, '')
    .replace(/^\S*\/bin\/(?=pip|python)/, '')
    .replace(/^python[\d.]* -m /, '');
  if (isNodeInstall(words) || DEPENDENCY_INSTALL.test(text)) return { kind: 'dependencies', names: [] };
  const match = PYTHON_INSTALL.exec(text) ?? TOOL_INSTALL.exec(text);
  if (!match) return null;
  const names = text
    .slice(match[0].length)
    .split(' ')
    .filter((word) => /^[^-]/.test(word))
    .map(getInstalledName);
  const isOnlyTools = names.length > 0 && names.every((name) => PACKAGING_TOOLS.test(name) || findKnownTool([name]));
  return { kind: PYTHON_INSTALL.test(text) && !isOnlyTools ? 'pythonLibraries' : 'tools', names };
}
