import { SkipForward } from 'lucide-preact';
import type { VNode } from 'preact';
import type { CommandReply } from '../../../client/board/actions.js';
import { confirmation, pendingRequests, runRequest, showToast } from '../state/commands.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { useStore } from '../state/store.js';

export function SkipButton({ workspace, taskId }: { workspace: string; taskId: string }): VNode {
  const isBusy = useStore(pendingRequests).includes(taskId);

  async function sendSkip(): Promise<void> {
    const { receipt } = await postJson<CommandReply>(getWorkspacePath(workspace, `subtasks/${taskId}/skip`), {});
    showToast(receipt?.message ?? `${taskId} is skipped.`);
  }

  function confirmSkip(): void {
    confirmation.set({
      question: `Skip ${taskId}?`,
      detail:
        'Its agent stops, and its work stays off the branch. The run goes on without it, and the verdict says so.',
      confirmLabel: 'Skip sub-task',
      tone: 'danger',
      onConfirm: () => void runRequest(taskId, sendSkip),
    });
  }

  return (
    <button type="button" aria-label={`Skip ${taskId}`} aria-disabled={isBusy} onClick={confirmSkip}>
      <SkipForward />
      Skip
    </button>
  );
}
