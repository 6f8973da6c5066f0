import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { DispatcherState } from '../../domain/dispatch/state.js';
import { isViewDerivedFromPlan, toMemberRunView } from '../../domain/plan/member-view.js';
import { renderBrief, renderManifest } from '../../domain/run/manifest.js';
import { isRunClosed } from '../../domain/run/selectors.js';
import { withSessionCosts } from '../../domain/run/session-costs.js';
import type { Run } from '../../domain/run/state.js';
import { isWorking, type RunView, toRunView } from '../../domain/run/view.js';
import { runViewSchema } from '../../domain/schemas/run-view.js';
import { isTicketId } from '../../domain/ticket/ticket.js';
import { parseDispatcherState, parseRun } from '../../migration/parse-state.js';
import { removeDurably, writeDurably } from './backup/durable-files.js';
import type { BackupPaths } from './backup/paths.js';
import { readRecord, readText } from './files.js';
import { readPlanState } from './plans.js';
import { readOpenSessionCosts } from './sessions.js';
import { assertValidWorkflowState, backUpInvalidWorkflowState, readWorkflowState } from './workflow-state.js';
import type { Workspace } from './workspace.js';

// `.forman/<TICKET>/`: a projection of the workflow's state, readable by users and scripts while the engine is down.

type WorkspacePaths = Pick<Workspace, 'records'>;
export type RunViewPaths = Pick<Workspace, 'records' | 'dir'>;

const GENERATED_FILE_NOTICE = '<!-- forman writes this file afresh at each step, and never reads it. -->';

/** Compiling the schema takes about as long as validating this many files without it. */
const MIN_RUNS_TO_COMPILE = 100;
let viewSchema = runViewSchema;

export function getRunDirectory(workspace: WorkspacePaths, ticket: string): string {
  return join(workspace.records, ticket);
}

const getSnapshotPath = (workspace: WorkspacePaths, ticket: string): string =>
  join(getRunDirectory(workspace, ticket), 'snapshot.json');

const readStoredRunView = (workspace: WorkspacePaths, ticket: string): RunView | null =>
  readRecord(join(getRunDirectory(workspace, ticket), 'state.json'), viewSchema);

const listTicketDirectories = ({ records }: WorkspacePaths): string[] =>
  existsSync(records) ? readdirSync(records).filter(isTicketId) : [];

/** If `state.json` is invalid, or lacks fields because an older build wrote it, the view comes from the snapshot. */
export function readRunView(workspace: RunViewPaths, ticket: string): RunView | null {
  if (!isTicketId(ticket)) return null;
  const view = readStoredRunView(workspace, ticket);
  // The snapshot is written first, and a reader must not see a run before all of its files exist.
  if (view || !existsSync(join(getRunDirectory(workspace, ticket), 'state.json'))) return view;
  const run = readSnapshot(workspace, ticket);
  return run && buildRunView(workspace, run);
}

/** Like `toRunView`, but adds the cost of running sessions, and applies the state of the plan that the run is part of. */
export function buildRunView(workspace: RunViewPaths, storedRun: Run): RunView {
  const run = withSessionCosts(storedRun, isRunClosed(storedRun) ? [] : readOpenSessionCosts(workspace, storedRun));
  if (!run.membership || !isViewDerivedFromPlan(run)) return toRunView(run);
  return toMemberRunView(run, {
    plan: readPlanState(workspace, run.membership.slug),
    previous: readStoredRunView(workspace, run.ticket.id),
    findRunView: (ticket) => readRunView(workspace, ticket),
  });
}

export function readRunViews(workspace: RunViewPaths): RunView[] {
  const tickets = listTicketDirectories(workspace);
  if (tickets.length >= MIN_RUNS_TO_COMPILE && viewSchema === runViewSchema) viewSchema = z.compile(runViewSchema);
  return tickets
    .flatMap((ticket) => readRunView(workspace, ticket) ?? [])
    .sort((a, b) => (a.pulled_at < b.pulled_at ? -1 : 1));
}

/** Rewrites each `state.json` that `readRunView` would have to derive from its snapshot. */
export function repairRunViews(workspace: BackupPaths & RunViewPaths): void {
  for (const ticket of listTicketDirectories(workspace)) {
    const run = readStoredRunView(workspace, ticket) ? null : readSnapshot(workspace, ticket);
    if (run) createRunProjector(workspace)(run, true);
  }
}

/** Reads the workflow's full state, from which a new workflow starts if the history is lost. */
export function readSnapshot(workspace: WorkspacePaths, ticket: string): Run | null {
  return isTicketId(ticket) ? readWorkflowState(getSnapshotPath(workspace, ticket), parseRun) : null;
}

export function assertValidSnapshot(workspace: WorkspacePaths, ticket: string): void {
  if (isTicketId(ticket)) assertValidWorkflowState(getSnapshotPath(workspace, ticket), parseRun);
}

function renderMarkdownFiles(run: Run, state: RunView): [string, string][] {
  const briefs = run.tasks.map((task): [string, string] => [`${task.id}.md`, renderBrief(task)]);
  return [...briefs, ['manifest.md', `${renderManifest(state)}\n${GENERATED_FILE_NOTICE}\n`]];
}

/**
 * Creates a function that writes a run's changed files. `state.json` is written last, so that its watchers find the
 * other files current. `skipMarkdown` omits the manifest and the task briefs.
 */
export function createRunProjector(workspace: BackupPaths & RunViewPaths): (run: Run, skipMarkdown?: boolean) => void {
  const written = new Map<string, { key: string; files: Map<string, string> }>();
  return (run, skipMarkdown = false) => {
    const dir = getRunDirectory(workspace, run.ticket.id);
    const state = buildRunView(workspace, run);
    const files = new Map([
      ...(skipMarkdown ? [] : renderMarkdownFiles(run, state)),
      ['snapshot.json', JSON.stringify(run)],
      ['state.json', `${JSON.stringify(state, null, 2)}\n`],
    ]);
    const existingFiles = new Set(existsSync(dir) ? readdirSync(dir) : []);
    const cached = written.get(run.ticket.id);
    if (!cached) backUpInvalidWorkflowState(getSnapshotPath(workspace, run.ticket.id), parseRun);
    const cachedFiles = cached?.key === run.key ? cached.files : new Map<string, string>();
    // The files are first written after the run has left `prepare` if the worker was stopped or its writes failed.
    const hasPreviousReport =
      state.phase === 'prepare' ||
      (run.publishedCommit === null &&
        cached?.key !== run.key &&
        readSnapshot(workspace, run.ticket.id)?.key !== run.key);
    for (const name of existingFiles) {
      const isBrief = name.startsWith(`${run.ticket.id}.`) && /\.(\d+|fix\d+)\.md$/.test(name);
      const isPreviousReport = hasPreviousReport && ['pull-request.md', 'packet.html'].includes(name);
      if ((isBrief && !skipMarkdown && !files.has(name)) || isPreviousReport) removeDurably(workspace, join(dir, name));
    }
    for (const [name, text] of files) {
      if (!existingFiles.has(name) || cachedFiles.get(name) !== text) writeDurably(workspace, join(dir, name), text);
      cachedFiles.set(name, text);
    }
    // Cache only active runs, so that memory does not grow with the number of tickets.
    if (!isWorking(state)) written.delete(run.ticket.id);
    else written.set(run.ticket.id, { key: run.key, files: cachedFiles });
  };
}

const getDispatcherStatePath = (workspace: WorkspacePaths): string => join(workspace.records, 'dispatcher.json');

export function readDispatcherState(workspace: WorkspacePaths): DispatcherState | null {
  return readWorkflowState(getDispatcherStatePath(workspace), parseDispatcherState);
}

export function writeDispatcherState(workspace: BackupPaths, state: DispatcherState): void {
  const text = `${JSON.stringify(state, null, 2)}\n`;
  if (readText(getDispatcherStatePath(workspace)) !== text)
    writeDurably(workspace, getDispatcherStatePath(workspace), text);
}

/** Creates the fields that distinguish runs of the same ticket. */
export function createRunKeyAndTimestamp(): Pick<Run, 'key' | 'pulledAt'> {
  return { key: randomBytes(5).toString('hex'), pulledAt: new Date().toISOString() };
}
