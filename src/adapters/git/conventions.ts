import QuickLRU from 'quick-lru';
import { detectChangelogConvention, findUnreleasedChangelog } from '../../config/detection/conventions/changelog.js';
import { readCommitRules } from '../../config/detection/conventions/commit-rules.js';
import { readPullRequestTemplates } from '../../config/detection/conventions/pull-request-templates.js';
import type { ChangelogConvention } from '../../domain/changelog/convention.js';
import type { CommitConvention } from '../../domain/commit/convention.js';
import { detectCommitConvention, type HistoryCommit } from '../../domain/commit/detect-convention.js';
import { TASK_TRAILER } from '../../domain/commit/task-trailer.js';
import type { TemplateFile } from '../../domain/review-report/template/select-template.js';
import { inspectCommitFiles } from './commit-files.js';
import { type Git, splitLines } from './git.js';

export interface RepositoryConventions {
  commit: CommitConvention;
  changelog: ChangelogConvention | null;
  unreleasedChangelogPath: string | null;
  templates: TemplateFile[];
}

const MAX_HISTORY_LENGTH = 200;
/** Also match a squash commit, whose message quotes forman's commits or its pull request. */
const OWN_COMMIT_FILTERS = [
  '--invert-grep',
  '--basic-regexp',
  `--grep=${TASK_TRAILER}: `,
  '--grep=^Prepared by forman',
];

const cache = new QuickLRU<string, Promise<RepositoryConventions>>({ maxSize: 50 });

/** Returns the newest commits that `revisionArguments` select, without merges. */
export async function readHistory(
  git: Git,
  revisionArguments: string[],
): Promise<(HistoryCommit & { task: string })[]> {
  const fields = [
    '%an %ae',
    '%(trailers:key=Signed-off-by,valueonly)',
    `%(trailers:key=${TASK_TRAILER},valueonly)`,
    '%s',
  ];
  const options = ['-z', '--no-merges', `--max-count=${MAX_HISTORY_LENGTH}`, `--format=${fields.join('%x1f')}`];
  return splitLines(await git(['log', ...options, ...revisionArguments, '--']), '\0').map((record) => {
    const [author = '', signOff = '', task = '', subject = ''] = record.split('\x1f');
    return {
      author,
      subject,
      hasSignOff: splitLines(signOff).some((name) => !name.includes('[bot]')),
      task: task.trim(),
    };
  });
}

async function detectConventions(git: Git, commit: string): Promise<RepositoryConventions> {
  const [history, { rules, ...otherConventions }] = await Promise.all([
    readHistory(git, [...OWN_COMMIT_FILTERS, commit]),
    inspectCommitFiles(git, [commit], (files) => ({
      rules: readCommitRules(files),
      changelog: detectChangelogConvention(files),
      unreleasedChangelogPath: findUnreleasedChangelog(files),
      templates: readPullRequestTemplates(files),
    })),
  ]);
  return { commit: detectCommitConvention(history, rules), ...otherConventions };
}

/** Returns the conventions that the history and the files of `commit`, an object id, show. Runs git once for each. */
export function readConventions(git: Git, commit: string): Promise<RepositoryConventions> {
  const cached = cache.get(commit);
  if (cached) return cached;
  const conventions = detectConventions(git, commit);
  cache.set(commit, conventions);
  conventions.catch(() => cache.delete(commit));
  return conventions;
}

/** Returns the value of the user's `Signed-off-by` trailer. */
export async function readSignOff(git: Git): Promise<string> {
  return (await git(['var', 'GIT_COMMITTER_IDENT'])).replace(/(?<=>)[^>]*$/, '');
}
