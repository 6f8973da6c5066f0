import { readFileSync, readlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findSecrets } from '../../domain/secret-matcher.js';
import { decodeText } from '../secrets/extract-secrets.js';
import type { Git } from './git.js';
import { readPinnedSubmodules } from './pinned-entries.js';
import { listModifiedSubmodules } from './submodules.js';
import type { Worktree } from './worktree.js';
import { statWorktreePath } from './worktree-files.js';

const SECRET_FILE =
  /^(\.env(\.(?!.*(example|sample|template|dist|defaults|test))[\w.-]+)?|id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.git-credentials)$/i;
const PRIVATE_KEY = /^-----BEGIN [A-Z ]*PRIVATE KEY-----\r?$/m;
const CONFLICT_MARKER = /^(<{7}|>{7}) /m;

/** Git LFS can track a file that is too large to be read as one string. */
const MAX_SCANNED_BYTES = 100 * 2 ** 20;

export interface ChangeRules {
  maxBytes: number;
  secrets: string[];
  allowsConflictMarkers?: boolean;
}

type ContentCheck = [matches: (content: string) => boolean, message: string];

async function isLargeFileAllowed(git: Git, worktree: Worktree, path: string, maxBytes: number): Promise<boolean> {
  const options = { worktree };
  return (
    (await git(['check-attr', 'filter', '--', path], options)).endsWith(': lfs') ||
    Number((await git.tryRun(['cat-file', '-s', `HEAD:${path}`], options)).stdout) > maxBytes
  );
}

/**
 * Returns up to 20 reasons why `paths` must not be committed, written as instructions for the agent. Empty if the
 * changes are valid.
 */
export async function validateChanges(
  git: Git,
  worktree: Worktree,
  paths: string[],
  rules: ChangeRules,
): Promise<string[]> {
  const options = { worktree };
  const violations: string[] = [];
  for (const path of paths) {
    const stats = statWorktreePath(worktree.path, path);
    if (stats?.isDirectory() && statWorktreePath(worktree.path, join(path, '.git'))) {
      const isOnlyMoved =
        readPinnedSubmodules(worktree).has(path) && !(await listModifiedSubmodules(git, worktree)).includes(path);
      if (isOnlyMoved) continue;
      violations.push(
        `${path} is a submodule or a nested repository, and changes inside one cannot be committed. Remove a nested repository or its .git. A submodule may only move to a commit of its remote.`,
      );
    }
    if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
    const isNewPath = async (): Promise<boolean> =>
      (await git.tryRun(['cat-file', '-e', `HEAD:${path}`], options)).code !== 0;
    if (findSecrets(path, rules.secrets).length > 0 && (await isNewPath()))
      violations.push(`${path} has the value of a secret in its name. Rename it.`);
    if (stats.size > rules.maxBytes && !(await isLargeFileAllowed(git, worktree, path, rules.maxBytes))) {
      violations.push(
        `${path} is ${(stats.size / 2 ** 20).toFixed(1)} MB, over the limit (limits.fileMegabytes). Remove or ignore it.`,
      );
      continue;
    }
    if (stats.size > MAX_SCANNED_BYTES) continue;
    const fullPath = join(worktree.path, path);
    const text = stats.isFile() ? decodeText(readFileSync(fullPath)) : readlinkSync(fullPath);
    const checks: ContentCheck[] = [
      [
        (content) => !rules.allowsConflictMarkers && CONFLICT_MARKER.test(content),
        'still has conflict markers. Resolve them.',
      ],
      ...[...new Set(findSecrets(text, rules.secrets).map(({ secret }) => secret))].map(
        (secret): ContentCheck => [
          (content) => findSecrets(content, [secret]).length > 0,
          'holds the value of a secret. Take it out.',
        ],
      ),
      [(content) => PRIVATE_KEY.test(content), 'holds a private key. Remove it.'],
      [(content) => content !== '' && SECRET_FILE.test(basename(path)), 'is a file for secrets. Remove it.'],
    ];
    const failedChecks = checks.filter(([matches]) => matches(text));
    if (failedChecks.length === 0) continue;
    // Ignore violations that the file already has at HEAD, such as in a test fixture.
    const committedText = (await git.tryRun(['cat-file', 'blob', `HEAD:${path}`], options)).stdout;
    violations.push(
      ...failedChecks.filter(([matches]) => !matches(committedText)).map(([, message]) => `${path} ${message}`),
    );
  }
  return [...new Set(violations)].slice(0, 20);
}
