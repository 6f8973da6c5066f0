import { lstatSync } from 'node:fs';
import { openSandbox, type SandboxOptions } from '../sandbox/open-sandbox.js';
import { redirectPythonImports } from '../sandbox/policy/editable-installs.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Git, WorktreeLocation } from './git.js';
import { attachPrivateGitDirectory, getPrivateGitDirectory, listBorrowedDirectories } from './private-git-directory.js';
import { linkSiblingDirectories } from './sibling-directories.js';

export interface WorktreeSandbox extends Sandbox {
  /** Creates the private git directory unless it exists, and returns its path. `wrap` also does so. */
  prepareGitDirectory(): Promise<string>;
}

interface WorktreeSandboxOptions extends Omit<SandboxOptions, 'worktree'> {
  /** Set if the user's own git, which is not confined, reads the private git directory. */
  isGitDirectoryReadOnly?: boolean;
}

const isDirectory = (path: string): boolean => Boolean(lstatSync(path, { throwIfNoEntry: false })?.isDirectory());

/**
 * Opens the sandbox for `worktree`. Its processes get a private git directory, even if the sandbox is disabled. After
 * `discardPrivateGitDirectory`, the next process gets a new one. `git` must run in the user's checkout.
 */
export async function openWorktreeSandbox(
  git: Git,
  worktree: WorktreeLocation,
  { isGitDirectoryReadOnly, ...options }: WorktreeSandboxOptions,
): Promise<WorktreeSandbox> {
  const sandbox = await openSandbox({ ...options, worktree: worktree.path });
  const directory = getPrivateGitDirectory(worktree);
  const siblingLinks = linkSiblingDirectories(options.config, options.workspace.root, worktree.path);
  let pendingAttachment: Promise<void> | null = null;

  async function prepareGitDirectory(): Promise<string> {
    if (!pendingAttachment && !isDirectory(directory)) {
      pendingAttachment = attachPrivateGitDirectory(git, worktree, options.config.ambient).finally(() => {
        pendingAttachment = null;
      });
    }
    await pendingAttachment;
    return directory;
  }

  return {
    isConfined: sandbox.isConfined,
    prepareGitDirectory,
    async wrap(command, access = {}) {
      // A symlink in its place would make its target writable.
      if (!isDirectory(worktree.path)) throw new Error(`The worktree ${worktree.path} was deleted or replaced.`);
      const env = await redirectPythonImports(command.env, options.workspace.root, worktree.path);
      await prepareGitDirectory();
      const readable = [...listBorrowedDirectories(worktree), ...siblingLinks, ...(access.readable ?? [])];
      const gitAccess = isGitDirectoryReadOnly
        ? { readable: [directory, ...readable] }
        : { readable, privateGitDirectory: directory, writable: [directory, ...(access.writable ?? [])] };
      return sandbox.wrap({ ...command, env }, { ...access, ...gitAccess });
    },
    describeDenials: (output) => sandbox.describeDenials(output),
    close: () => sandbox.close(),
  };
}
