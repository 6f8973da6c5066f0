import { CHANGE_TYPES, type ChangeType, inferTypeFromPaths, inferTypeFromTicket } from '../commit/change-type.js';
import type { CommitConvention } from '../commit/convention.js';
import { formatHeader, parseSubject, type SubjectContent } from '../commit/convention-subject.js';
import { quoteClosingReferences } from '../commit/issue-references.js';
import type { Run } from '../run/state.js';
import { toSingleLine } from '../text.js';

export interface BranchCommit {
  subject: string;
  /** Empty for a person's commit. */
  task: string;
}

/** A squash commit appends the pull request's number, as in " (#12345)". */
const NUMBER_SUFFIX_LENGTH = 9;

/** Returns the title, which becomes the subject of a squash commit, and the type of the whole change. */
export function buildPullRequestTitle(
  run: Run,
  convention: CommitConvention,
  commits: BranchCommit[],
): { title: string; type: ChangeType } {
  const { id: ticket, title } = run.ticket;
  const paths = (run.inspection?.files ?? []).map(({ path }) => path);
  const source = { ticket, task: null, subject: title, paths, type: inferTypeFromTicket(run.ticket) ?? 'feat' };
  const fromTitle = parseSubject(source, convention);
  if (!convention.prefix)
    return { title: toSingleLine(quoteClosingReferences(`${ticket}: ${title}`), 250), type: fromTitle.type };

  // The commits of fix rounds repair the branch, and say nothing about the change to the base.
  const buildTasks = run.tasks.filter(({ role, commit }) => role === 'build' && commit);
  const contents = commits
    .filter(({ task }) => buildTasks.some(({ id }) => id === task))
    .map(({ subject }) => parseSubject({ ...source, subject }, convention));
  const hasType = (type: ChangeType) => (content: SubjectContent) => content.type === type;
  const preferredTypes = [
    ...(source.type === 'fix' && !inferTypeFromPaths(paths) ? [source.type] : []),
    ...CHANGE_TYPES,
  ];
  const main = preferredTypes.map((type) => contents.find(hasType(type))).find(Boolean) ?? fromTitle;
  // Without a subject from its agent, a commit has the goal of its task, which the ticket's title says better.
  const isDerived = buildTasks.some(({ goal }) =>
    goal.toLowerCase().includes(main.text.toLowerCase().replaceAll('`', '')),
  );
  const content: SubjectContent = {
    ...main,
    scope: contents.every(({ scope }) => scope === main.scope) ? main.scope : fromTitle.scope,
    isBreaking: [fromTitle, ...contents].some(({ isBreaking }) => isBreaking),
    text: contents.length === 1 && !isDerived ? main.text : fromTitle.text,
  };
  const maxHeaderLength = convention.maxHeaderLength - NUMBER_SUFFIX_LENGTH;
  const hasSeveralScopes = new Set(contents.map(({ scope }) => scope)).size > 1 && convention.scopeUsage === 'optional';
  const scopeSource = hasSeveralScopes && convention.prefix === 'typed' ? { ...source, paths: [] } : source;
  // Trackers link a pull request by the id in its title.
  const { header } = formatHeader(content, { ...convention, maxHeaderLength }, scopeSource, { namesTicket: true });
  return { title: header, type: content.type };
}
