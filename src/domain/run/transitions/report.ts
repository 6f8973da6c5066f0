import { assessRun } from '../../verification/verdict.js';
import { formatVerdictChangeComment } from '../comments.js';
import { isRechecking } from '../recheck.js';
import { describesPublishedCommit, isRunHalted } from '../selectors.js';
import type { RunDraft } from '../state.js';
import { enqueueComment, enqueueReportUpdate } from './outbox.js';

/** Records the verdict as reported, and comments on a change of level. Returns true if the report is outdated. */
export function recordReportedVerdict(run: RunDraft, { isSilent = false } = {}): boolean {
  const { level, reasons } = assessRun(run);
  const previous = run.reportedVerdict;
  const summary = [run.inspection?.commit, ...reasons.map(({ code }) => code)].join(' ');
  if (!isSilent && previous && previous.level !== level) enqueueComment(run, formatVerdictChangeComment(run));
  run.reportedVerdict = { level: isSilent && previous ? previous.level : level, summary };
  return summary !== previous?.summary;
}

/** Updates the pull request and the ticket if the verdict of the published commit has changed. */
export function reportVerdict(run: RunDraft, options: { isSilent?: boolean } = {}): void {
  if (!describesPublishedCommit(run) || run.membership?.targetMilestone) return;
  // An earlier release announced every pull request but a draft as ready.
  run.reportedVerdict ??= { level: run.isDraft ? 'draft' : 'ready', summary: '' };
  if (recordReportedVerdict(run, options)) enqueueReportUpdate(run);
}

/**
 * A recheck's interim verdict is normally not reported. It is if the recheck has halted, or if a pending update will
 * render it anyway, so that the recheck's result replaces it.
 */
export function reportInterimVerdict(run: RunDraft): void {
  const isUpdatePending = run.pendingWrites.some(({ write }) => write.kind === 'report');
  if (isRechecking(run) && (isRunHalted(run) || isUpdatePending)) reportVerdict(run, { isSilent: true });
}
