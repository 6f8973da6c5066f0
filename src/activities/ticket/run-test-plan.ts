import type { RunIdentity } from '../../domain/run/identifiers.js';
import { getRetrySessionName } from '../../domain/task/session-names.js';
import type { ReviewResult } from '../../domain/task/session-outcome.js';
import { truncateMiddle } from '../../domain/text.js';
import type { TestStep } from '../../domain/verification/evidence.js';
import { openJournal } from '../agent-session/journal.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { withCleanTree } from '../verification/clean-tree.js';

export async function runTestPlan(
  context: ActivityContext,
  { run, session }: { run: RunIdentity; session: string },
): Promise<TestStep[]> {
  const { worker } = context;
  const journal = [session, getRetrySessionName(session)]
    .map((name) => openJournal<ReviewResult>(worker.workspace, run, name))
    .find(({ entry }) => entry.outcome?.kind === 'reviewed');
  const outcome = journal?.entry.outcome;
  if (!journal || outcome?.kind !== 'reviewed') return [];
  const { testPlan, commit } = outcome.review;
  const log = context.createLogger(run.ticket, 'test plan');
  const isPending = ({ cost, command, result }: TestStep): boolean => cost === 'free' && Boolean(command) && !result;
  if (!testPlan.some(isPending)) return testPlan;
  await withCleanTree(context, { run, commit, log }, async (tree) => {
    for (const testStep of testPlan.filter(isPending)) {
      const command = testStep.command ?? '';
      log(command);
      const { passed, output } = await tree.runCommand(command, { trustedSource: null });
      testStep.result = { passed, output: truncateMiddle(output, 1000) };
      journal.write({ outcome });
    }
  });
  return testPlan;
}
