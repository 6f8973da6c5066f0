import { createFragmentStamp, type FragmentRequest } from '../../adapters/changelog/update-fragments.js';
import type { RepositoryConventions } from '../../adapters/git/conventions.js';
import { getRunHead, type RunRefs } from '../../adapters/git/refs.js';
import type { ChangelogEntry } from '../../domain/changelog/convention.js';
import { getFragmentPath } from '../../domain/changelog/fragment.js';
import { inferTypeFromTicket } from '../../domain/commit/change-type.js';
import { parseSubject } from '../../domain/commit/convention-subject.js';
import { quoteMentions } from '../../domain/commit/issue-references.js';
import { capitalize } from '../../domain/commit/subject-syntax.js';
import { toSlug } from '../../domain/plan/plan.js';
import { toSingleLine } from '../../domain/text.js';
import type { ChangelogPromptInput } from '../../prompts/conventions.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { TaskInput } from '../types.js';

/** Punctuation, or a script that has a full stop of its own. */
const NO_FULL_STOP_ENDING = /[\p{Terminal_Punctuation}…\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]$/u;

type TaskFields = Pick<TaskInput, 'run' | 'ticket' | 'task' | 'siblings'>;

/** The subject of a commit describes the whole ticket only if the ticket has no other task. */
function createEntry(
  { run, ticket, siblings }: TaskFields,
  { commit }: RepositoryConventions,
  commitSubject = '',
): ChangelogEntry {
  const source = { ticket: run.ticket, task: null, type: inferTypeFromTicket(ticket) };
  const parse = (subject: string) => parseSubject({ ...source, subject, type: source.type ?? 'feat' }, commit);
  const [fromTitle, fromCommit] = [parse(ticket.title), parse(commitSubject || ticket.title)];
  const { type, text } =
    siblings.length === 0 ? fromCommit : source.type ? fromTitle : { ...fromTitle, type: fromCommit.type };
  const summary = quoteMentions(capitalize(toSingleLine(text, 300)));
  return { ticket: run.ticket, type, summary: NO_FULL_STOP_ENDING.test(summary) ? summary : `${summary}.` };
}

/** Only the last build task is asked for an entry, so that the ticket gets one and parallel tasks do not conflict. */
export function getChangelogPromptInput(
  input: TaskFields,
  conventions: RepositoryConventions,
): ChangelogPromptInput | undefined {
  const { run, ticket, task, siblings } = input;
  const { changelog, unreleasedChangelogPath } = conventions;
  if (task.role !== 'build' || (!changelog && !unreleasedChangelogPath)) return undefined;
  const getPosition = (id: string): number => Number(/\.(\d+)$/.exec(id)?.[1] ?? 0);
  if (siblings.some(({ id }) => getPosition(id) > getPosition(task.id))) return { kind: 'otherTask' };
  if (!changelog) return { kind: 'section', path: unreleasedChangelogPath ?? '' };
  const suffix = changelog.usesTicketIds && siblings.length === 0 ? '' : toSlug(ticket.title);
  const path = getFragmentPath(changelog, createEntry(input, conventions), createFragmentStamp(run.key), suffix);
  return { kind: 'fragment', path, convention: changelog };
}

/** Returns null if the repository keeps no fragments, or if the task only resolves a merge. */
export function createFragmentRequest(
  { redact }: ActivityContext,
  input: TaskFields,
  {
    conventions,
    refs,
    commitSubject,
    paths,
  }: { conventions: RepositoryConventions; refs: RunRefs; commitSubject: string; paths: string[] },
): FragmentRequest | null {
  if (!conventions.changelog || input.task.merge) return null;
  // A secret would no longer be recognized after truncation or a change of case.
  const ticket = { ...input.ticket, title: redact(input.ticket.title) };
  return {
    convention: conventions.changelog,
    entry: createEntry({ ...input, ticket }, conventions, redact(commitSubject)),
    paths,
    isBuild: input.task.role === 'build',
    isOnlyTask: input.siblings.length === 0,
    branchStart: refs.privateRefs.get('start') ?? getRunHead(refs),
  };
}
