import type { Task } from '../task/task.js';
import { formatUsd } from '../text.js';
import { type CriterionStatus, getCriterionStatus } from '../verification/criteria.js';
import type { Criterion, Finding, TestStep } from '../verification/evidence.js';
import type { VerificationSummary } from '../verification/summary.js';
import type { Entry, Span } from './document.js';

const CRITERION_STYLES: Record<CriterionStatus, Pick<Entry, 'tone' | 'label'>> = {
  met: { tone: 'good', label: 'Met' },
  not_met: { tone: 'bad', label: 'Not met' },
  unconfirmed: { tone: 'warn', label: 'Unconfirmed' },
  reviewer_opinion: { tone: 'plain', label: 'Reviewer’s opinion' },
};

export function createCriterionEntry(
  criterion: Criterion,
  { regressionProof, outdatedBy }: VerificationSummary,
): Entry {
  const status = getCriterionStatus(criterion, regressionProof);
  const evidence = criterion.evidence.trim() || 'The review agent gave no evidence.';
  const detail = criterion.met && status !== 'met' ? `forman could not confirm this: ${evidence}` : evidence;
  const entry = { ...CRITERION_STYLES[status], text: [criterion.criterion], detail };
  return status === 'met' && outdatedBy ? { ...entry, tone: 'plain', label: 'Was met' } : entry;
}

const SEVERITY_LABELS = { blocker: 'Blocker', major: 'Major', minor: 'Minor' };

export function createFindingEntry({ severity, summary, file, line }: Finding): Entry {
  const location: Span[] = file ? [' (', { code: line ? `${file}:${line}` : file }, ')'] : [];
  return {
    tone: severity === 'minor' ? 'plain' : 'bad',
    label: SEVERITY_LABELS[severity],
    text: [summary, ...location],
  };
}

export function createTestStepEntry({ step, cost, estimateUsd, command, result }: TestStep): Entry {
  const price = estimateUsd === null ? 'no estimate' : `~${formatUsd(estimateUsd)}`;
  const label = cost === 'paid' ? `paid (${price})` : cost;
  const text: Span[] = command ? [step, ' — ', { code: command }] : [step];
  if (!result) return { tone: 'plain', label, text, ...(cost === 'free' && { detail: 'Not run.' }) };
  const detail = `forman ran it, and it ${result.passed ? 'passed' : 'failed'}.`;
  return { tone: result.passed ? 'good' : 'bad', label, text, detail, output: result.output };
}

export function createTaskEntry({ id, goal, status, commit, log, reason, isSkipped }: Task): Entry {
  const text: Span[] = [goal, ' (', { code: id }];
  if (isSkipped)
    return {
      tone: 'warn',
      label: 'Skipped',
      text: [...text, ')'],
      detail: 'A person skipped it, so its work is not on the branch.',
    };
  if (status !== 'done') return { tone: 'bad', label: 'Unfinished', text: [...text, ')'], detail: reason ?? '' };
  if (commit) return { tone: 'plain', label: 'Committed', text: [...text, ', ', { commit }, ')'] };
  const detail = log ? `The agent says: ${log}` : 'The agent gave no reason.';
  return { tone: 'warn', label: 'No change', text: [...text, ')'], detail };
}

/** Creates the entry for `task` in a pull request reply, which includes the agent's summary. */
export function createReplyEntry(task: Task): Entry {
  return { ...(task.log && { detail: `The agent says: ${task.log}` }), ...createTaskEntry(task) };
}
