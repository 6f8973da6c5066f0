import { Ban, Play } from 'lucide-preact';
import type { VNode } from 'preact';
import { getPlanVersion } from '../../../domain/board/versions.js';
import type { PlanAction, PlanView } from '../../../domain/plan/view.js';
import { formatCount, formatUsd } from '../../../domain/text.js';
import { confirmation, confirmCancellation, pendingRequests, runRequest } from '../state/commands.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { useStore } from '../state/store.js';

const RESTART_WARNINGS: Partial<Record<PlanView['status'], string>> = {
  cancelled: ' All that you have not merged is built again.',
  done: ' Only the milestones that you added are built.',
};

/** Offers the actions of `plan`, each after confirmation. */
export function PlanControl({ workspace, plan }: { workspace: string; plan: PlanView }): VNode {
  const { slug, title, status, actions, tickets, milestones, budget_usd } = plan;
  const getRequestKey = (action: PlanAction): string => `plan ${slug} ${action}`;
  const pendingKeys = useStore(pendingRequests);
  const [isStarting, isCancelling] = [
    pendingKeys.includes(getRequestKey('run')),
    pendingKeys.includes(getRequestKey('cancel')),
  ];
  const createActionSender = (action: PlanAction, success: string) => (): void =>
    void runRequest(
      getRequestKey(action),
      () => postJson(getWorkspacePath(workspace, `plans/${slug}/actions`), { action, version: getPlanVersion(plan) }),
      success,
    );

  const confirmStart = (): void => {
    const size = `${formatCount(tickets.length, 'ticket')} in ${formatCount(milestones.length, 'milestone')}`;
    const restartWarning = RESTART_WARNINGS[status] ?? '';
    const detail = `It has ${size}, and stops to ask once it has spent ${formatUsd(budget_usd)}.${restartWarning}`;
    const onConfirm = createActionSender('run', `${slug} has started.`);
    confirmation.set({ question: `Start “${title}”?`, detail, confirmLabel: 'Start', tone: 'primary', onConfirm });
  };
  const confirmCancel = (): void =>
    confirmCancellation('plan', `“${title}”`, createActionSender('cancel', `${slug} is cancelled.`));

  return (
    <>
      {actions.includes('run') && (
        <button type="button" class="primary" disabled={isStarting || isCancelling} onClick={confirmStart}>
          <Play />
          {isStarting ? 'Starting…' : 'Start plan'}
        </button>
      )}
      {actions.includes('cancel') && (
        <button type="button" disabled={isCancelling} onClick={confirmCancel}>
          <Ban />
          {isCancelling ? 'Cancelling…' : 'Cancel plan'}
        </button>
      )}
    </>
  );
}
