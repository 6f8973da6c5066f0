import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Environment, expandHome, getUserHome } from '../../config/paths.js';
import { getErrorMessage, UserError } from '../../domain/errors.js';
import { getBuiltFilePath } from '../../engine/build.js';

/** The parent of each harness's `skills` directory, for the user (a variable may override it) and for a project. */
const HARNESSES = {
  claude: { user: (env) => env.CLAUDE_CONFIG_DIR || '.claude', project: '.claude' },
  agents: { user: () => '.agents', project: '.agents' },
  opencode: { user: (env) => join(env.XDG_CONFIG_HOME || '.config', 'opencode'), project: '.opencode' },
  openclaw: { user: () => '.openclaw', project: null },
  pi: { user: (env) => env.PI_CODING_AGENT_DIR || '.pi/agent', project: '.pi' },
} satisfies Record<string, { user(env: Environment): string; project: string | null }>;

export interface SkillsTarget {
  harness: keyof typeof HARNESSES | 'all';
  /** The project root, or null for a user-level install. */
  root: string | null;
  dest?: string;
}

function getSkillDirectories(env: Environment, { harness, root, dest }: SkillsTarget): string[] {
  if (dest === '') throw new UserError('usage', '--dest is empty. Name a directory, or leave it out.');
  if (dest) return [resolve(expandHome(env, dest))];
  const harnesses = harness === 'all' ? Object.values(HARNESSES) : [HARNESSES[harness]];
  const directories = harnesses.flatMap(({ user, project }) =>
    root === null
      ? resolve(getUserHome(env), expandHome(env, user(env)), 'skills')
      : project
        ? join(root, project, 'skills')
        : [],
  );
  if (directories.length === 0)
    throw new UserError('bad_input', `${harness} reads skills only from your home directory. Leave out --project.`);
  return directories;
}

/** `cpSync` is not used because it rejects a destination that is a symbolic link. */
function copyRecursively(from: string, to: string): void {
  if (statSync(from).isDirectory()) {
    mkdirSync(to, { recursive: true });
    for (const name of readdirSync(from)) copyRecursively(join(from, name), join(to, name));
  } else writeFileSync(to, readFileSync(from));
}

/** Overwrites only the files that forman ships, so the user's LOCAL.md files are preserved. */
export function installSkills(env: Environment, target: SkillsTarget): { skills: string[]; folders: string[] } {
  const source = getBuiltFilePath('../skills');
  const directories = getSkillDirectories(env, target);
  for (const directory of directories) {
    try {
      copyRecursively(source, directory);
    } catch (error) {
      const remedy = 'It must be a directory that you can write to; --dest names another.';
      throw new UserError(
        'bad_input',
        `Cannot install the skills in ${directory}: ${getErrorMessage(error)}. ${remedy}`,
      );
    }
  }
  return { skills: readdirSync(source), folders: directories };
}
