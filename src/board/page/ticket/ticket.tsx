import { Search } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TicketDetail } from '../../../client/board/ticket-detail.js';
import type { Card } from '../../../domain/board/card.js';
import { selectQuestions } from '../../../domain/decision/decision.js';
import { getReviewVerdict } from '../../../domain/run/view.js';
import { describeRunBudget } from '../../../domain/run/view-text.js';
import { formatUsd } from '../../../domain/text.js';
import { ActionButtons } from '../components/action-buttons.js';
import { Chips } from '../components/card-elements.js';
import { DecisionForm } from '../components/decision.js';
import { Panel } from '../components/panel.js';
import { EmptyState, FetchPlaceholder, OutboundLink, toLabel, type WorkspaceProps } from '../components/primitives.js';
import { Tabs } from '../components/tabs.js';
import { UnsentInput } from '../components/unsent-input.js';
import { VerdictBox } from '../components/verdict.js';
import { FeedbackForm } from '../review/feedback-form.js';
import { getWorkspacePath } from '../state/http.js';
import { ticketVersions } from '../state/live-updates.js';
import { navigate } from '../state/route.js';
import { useStore } from '../state/store.js';
import { useFetch } from '../state/use-fetch.js';
import { Activity } from './activity.js';
import { Changes } from './changes.js';
import { Overview } from './overview.js';
import { ChecksTab, ReviewReportTab } from './review-report.js';
import { RunStatus } from './run-status.js';

const TABS = ['Overview', 'Activity', 'Diff', 'Checks', 'Review report'] as const;

function Heading({
  workspace,
  card,
  detail,
}: {
  workspace: string;
  card: Card;
  detail: TicketDetail | undefined;
}): VNode {
  const { tracker, pullRequest, temporal } = detail?.links ?? {};
  const links = Object.entries({ Tracker: tracker, 'Pull request': pullRequest, 'Run in Temporal': temporal });
  const state = detail?.run?.state;
  // In review the flag is the verdict, which has its own box.
  const isFlagRedundant = card.flag === card.statusLabel || card.flag === card.verdict?.level;
  return (
    <div class="heading">
      <h2 class="view-title" dir="auto">
        {card.title}
      </h2>
      <div class="row">
        <span class={`chip status is-${card.column}`}>{toLabel(card.statusLabel ?? card.column)}</span>
        <Chips card={isFlagRedundant ? { ...card, flag: null } : card} />
        {state && (
          <span class="muted">{`${formatUsd(state.cost_usd, state.cost_estimated)} ${describeRunBudget(state)}`}</span>
        )}
        {state && <code class="truncate">{state.branch}</code>}
      </div>
      <div class="row">
        <ActionButtons workspace={workspace} card={card} />
        <span class="grow" />
        {links.map(([name, url]) => (
          <OutboundLink key={name} name={name} url={url} />
        ))}
      </div>
    </div>
  );
}

function Contents({ workspace, card }: WorkspaceProps & { card: Card }): VNode {
  const path = getWorkspacePath(workspace.id, `tickets/${card.id}`);
  const version = [useStore(ticketVersions)[card.id], card.column, card.tasks, workspace.summary.engine.running].join();
  const fetched = useFetch<TicketDetail>(path, version);
  const [tab, setTab] = useState<(typeof TABS)[number]>('Overview');
  const detail = fetched.value;
  const run = detail?.run;
  const verdict = run && getReviewVerdict(run.state);
  return (
    <>
      <div class="scroll">
        <Heading workspace={workspace.id} card={card} detail={detail} />
        {verdict && <VerdictBox verdict={verdict} />}
        {run && <RunStatus run={run} />}
        {run &&
          selectQuestions(run.state).map((decision) => (
            <div key={decision.id} class="box warn">
              <DecisionForm workspace={workspace.id} decision={decision} />
            </div>
          ))}
        {!detail && <FetchPlaceholder fetched={fetched} />}
        {detail && !run && <Overview workspace={workspace.id} card={card} detail={detail} />}
        {run && (
          <Tabs label="Ticket" names={TABS} selected={tab} onSelect={(name) => setTab(name)}>
            {tab === 'Overview' && <Overview workspace={workspace.id} card={card} detail={detail} />}
            {tab === 'Activity' && <Activity path={path} version={version} state={run.state} />}
            {tab === 'Diff' && (
              <Changes workspace={workspace.id} card={card} version={`${run.state.run_key} ${run.state.revision}`} />
            )}
            {tab === 'Checks' && <ChecksTab report={run.report} />}
            {tab === 'Review report' && (
              <ReviewReportTab report={run.report} published={run.published} showsHeadline={!verdict} />
            )}
          </Tabs>
        )}
      </div>
      {card.actions.includes('feedback') && <FeedbackForm workspace={workspace.id} ticket={card.id} />}
    </>
  );
}

export function Ticket({ workspace, id }: WorkspaceProps & { id: string }): VNode {
  const card = workspace.cards.find((candidate) => candidate.id === id);
  return (
    <Panel title={id} kind="drawer" onClose={() => navigate({ ticket: '' })}>
      <UnsentInput />
      {card ? (
        <Contents key={id} workspace={workspace} card={card} />
      ) : (
        <EmptyState icon={Search} title="This ticket is not on the board" />
      )}
    </Panel>
  );
}
