import { TriangleAlert } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { WorkspaceView } from '../../../client/board/feed-registry.js';
import { pendingRequests, runRequest } from '../state/commands.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { connection } from '../state/live-updates.js';
import { useStore } from '../state/store.js';
import { InlineText } from './primitives.js';
import { TrustRequest } from './trust-request.js';

const DISCONNECTED_MESSAGES = {
  reconnecting: 'Reconnecting… This is the board as last loaded. If `forman board` was closed, start it again.',
  expired: 'This page is from an earlier launch. Open the address that `forman board` printed.',
};

function Banner({ text, children }: { text: string; children?: ComponentChildren }): VNode {
  return (
    <div class="banner" role="status">
      <TriangleAlert />
      <span class="grow">
        <InlineText text={text} />
      </span>
      {children}
    </div>
  );
}

export function Banners({ workspace }: { workspace: WorkspaceView | undefined }): VNode | null {
  const [connectionState, starting] = [useStore(connection), useStore(pendingRequests).includes('engine')];
  if (connectionState !== 'live') return <Banner text={DISCONNECTED_MESSAGES[connectionState]} />;
  if (!workspace) return null;
  const { id, cards, summary } = workspace;
  const [problem, ...otherProblems] = summary.problems;
  const stalled = !summary.engine.running && (summary.picking || cards.some(({ open }) => open));
  // The other banners give their own reasons.
  const isPauseShown = summary.pauseReason !== null && summary.pauseReason !== problem && !summary.pendingTrust;
  return (
    <>
      {summary.pendingTrust && <TrustRequest workspace={id} report={summary.pendingTrust} />}
      {isPauseShown && <Banner text={`Paused: ${summary.pauseReason}`} />}
      {stalled && (
        <Banner text="The engine is not running, so open runs make no progress. Nothing is lost.">
          <button
            type="button"
            disabled={starting}
            onClick={() => runRequest('engine', () => postJson(getWorkspacePath(id, 'engine')))}
          >
            {starting ? 'Starting…' : 'Start the engine'}
          </button>
        </Banner>
      )}
      {problem && (
        <Banner text={otherProblems.length > 0 ? `${problem} There is more, which \`forman next\` lists.` : problem} />
      )}
    </>
  );
}
