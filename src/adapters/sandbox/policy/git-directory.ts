import { join, resolve } from 'node:path';
import type { PolicyContext } from './context.js';
import { readSmallFile } from './file-system.js';
import { containsCredential } from './sanitize.js';
import { splitWords } from './words.js';

/**
 * An allowlist, because git replaces `config` by renaming, which would remove a mount that hides it. FETCH_HEAD and the
 * reflogs record URLs as they were typed.
 */
const READABLE_ENTRIES = splitWords('objects refs packed-refs reftable HEAD shallow info hooks lfs/objects');

function exposeAlternates(context: PolicyContext, objectDirectory: string): void {
  for (const line of readSmallFile(join(objectDirectory, 'info/alternates')).split('\n')) {
    const alternate = line && context.rules.follow(resolve(objectDirectory, line))?.path;
    if (!alternate || !context.rules.isHidden(alternate)) continue;
    context.rules.expose(alternate);
    if (!context.rules.isHidden(alternate)) exposeAlternates(context, alternate);
  }
}

/** Exposes the objects of the shared git directory, and the other parts that git needs to read a repository. */
export function exposeGitDirectory(context: PolicyContext, worktree: string): void {
  const { rules, gitDir } = context;
  for (const name of READABLE_ENTRIES) rules.expose(`${gitDir}/${name}`);
  exposeAlternates(context, `${gitDir}/objects`);
  if (!containsCredential(readSmallFile(`${gitDir}/config`))) rules.expose(`${gitDir}/config`);
  if (worktree === context.checkout) rules.expose(`${gitDir}/index`);
}
