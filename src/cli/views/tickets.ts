import { getReviewVerdict, isClosed, isHalted, type RunView } from '../../domain/run/view.js';
import { toSingleLine } from '../../domain/text.js';
import { fitColumns, formatTable, getDisplayWidth } from '../layout.js';
import { color } from '../output.js';
import { describeWait, formatOptionalCost, formatResumeHint, formatStatusLabel, formatTaskProgress } from './run.js';
import { formatVerdictLabel, formatVerdictReasons } from './verdict.js';

function formatDetail(state: RunView): string {
  const [wait] = state.waiting;
  if (state.takeover) return `\`forman resume ${state.ticket}\` hands it back.`;
  if (state.stage === 'paused') return formatResumeHint(state) ?? state.next_step;
  // The text after the first paragraph is command output.
  if (isHalted(state)) return toSingleLine(state.status_reason?.split('\n\n')[0] ?? '', 140);
  if (wait) return describeWait(wait);
  if (isClosed(state)) return toSingleLine(state.status_reason ?? '');
  const conflictNote =
    state.conflicts_with.length > 0
      ? `  conflicts with ${state.conflicts_with.join(', ')}; merge ${state.merge_order.join(', then ')}`
      : '';
  if (state.stage === 'in_review') return toSingleLine(state.pr_url ?? state.branch) + conflictNote;
  const running = [...state.subtasks, ...state.fixes].filter(({ status }) => status === 'in_progress');
  return toSingleLine(running.map(({ goal }) => goal).join('; '), 100) || state.next_step;
}

/**
 * Formats one row per run, followed by the reasons for its verdict. If a row exceeds `width`, details move to a line of
 * their own so that URLs are not truncated.
 */
export function formatTicketRows(states: RunView[], width: number): string[] {
  const formatCells = (state: RunView, titleLength: number, detail: string): string[] => [
    state.ticket,
    formatStatusLabel(state),
    formatTaskProgress(state),
    formatOptionalCost(state.cost_usd, state.cost_estimated),
    formatVerdictLabel(getReviewVerdict(state)),
    toSingleLine(state.title, titleLength),
    detail,
  ];
  const singleLineRows = formatTable(states.map((state) => formatCells(state, 40, color.dim(formatDetail(state)))));
  const formatReasons = (state: RunView): string[] => formatVerdictReasons(getReviewVerdict(state));
  if (singleLineRows.every((line) => getDisplayWidth(line) <= width))
    return states.flatMap((state, index) => [singleLineRows[index] ?? '', ...formatReasons(state)]);
  const headingRows = formatTable(
    fitColumns(
      states.map((state) => formatCells(state, width, '')),
      [5, 6],
      width,
    ),
  );
  return states.flatMap((state, index) => {
    const detail = formatDetail(state);
    return [headingRows[index] ?? '', ...formatReasons(state), ...(detail ? [`  ${color.dim(detail)}`] : [])];
  });
}
