import { Inbox as InboxIcon } from 'lucide-preact';
import type { VNode } from 'preact';
import type { WorkspaceView } from '../../../client/board/feed-registry.js';
import type { DecisionKind } from '../../../domain/decision/decision.js';
import type { InboxEntry } from '../../../domain/run/view.js';
import { sortByVerdict } from '../../../domain/verification/verdict-display.js';
import { FLAG_LABELS } from '../components/card-elements.js';
import { DecisionForm } from '../components/decision.js';
import { LocalTime } from '../components/local-time.js';
import { EmptyState, Swatch, type WorkspaceProps } from '../components/primitives.js';
import { VerdictChip, VerdictReasons } from '../components/verdict.js';
import { buildHref } from '../state/route.js';

const KIND_LABELS: Partial<Record<DecisionKind, string>> = {
  plan: 'Plan',
  declined: 'Declined',
  blocker: 'Blocked',
  budget: 'Over budget',
  rounds: 'Out of fix rounds',
  gate: 'In review',
  proposal: 'Proposal',
  'owner-task': 'Your task',
  'sign-in': 'Sign-in',
  pause: 'Picking',
  trust: 'Settings',
  outage: 'Outage',
  takeover: 'Taken over',
};

interface EntryProps extends WorkspaceProps {
  decision: InboxEntry;
  showsWorkspace: boolean;
}

function Entry({ workspace, decision, showsWorkspace }: EntryProps): VNode {
  const { ticket, kind, askedAt, verdict } = decision;
  const card = workspace.cards.find(({ id }) => id === ticket);
  return (
    <li class="box">
      <div class="row inbox-heading">
        {card?.flag === 'paused' && <span class="chip paused">{FLAG_LABELS.paused}</span>}
        {verdict ? <VerdictChip verdict={verdict} /> : <span class="chip asks">{KIND_LABELS[kind] ?? 'Question'}</span>}
        <a class="grow strong" href={card && buildHref({ workspace: workspace.id, ticket })}>
          <span class="id">{ticket}</span> <bdi dir="auto">{card?.title}</bdi>
        </a>
        <span class="muted row">
          {showsWorkspace && <Swatch workspace={workspace} />}
          {showsWorkspace && <bdi>{workspace.name} ·</bdi>}
          <LocalTime time={askedAt} />
        </span>
      </div>
      {verdict && <VerdictReasons verdict={verdict} />}
      <DecisionForm workspace={workspace.id} decision={decision}>
        {verdict && card ? (
          <p>
            <a class="link" href={buildHref({ workspace: workspace.id, view: 'review', review: ticket })}>
              Read the diff and evidence of {ticket}
            </a>
          </p>
        ) : null}
      </DecisionForm>
    </li>
  );
}

/** Lists the decisions of all workspaces, not only the selected one. */
export function Inbox({ workspaces }: { workspaces: WorkspaceView[] }): VNode {
  const renderEntries = (group: 'decisions' | 'fyi'): VNode[] => {
    const entries = workspaces.flatMap((workspace) =>
      workspace.summary.inbox[group].map((decision: InboxEntry) => ({
        workspace,
        decision,
        verdict: decision.verdict,
      })),
    );
    return sortByVerdict(entries).map(({ workspace, decision }) => (
      <Entry
        key={workspace.id + decision.id}
        workspace={workspace}
        decision={decision}
        showsWorkspace={workspaces.length > 1}
      />
    ));
  };
  const groups = [
    { title: 'Work waits for these', list: renderEntries('decisions') },
    { title: 'When you have time', list: renderEntries('fyi') },
  ].filter(({ list }) => list.length > 0);
  if (groups.length === 0) {
    return (
      <EmptyState icon={InboxIcon} title="Nothing waits on you">
        <p>Questions, blockers and finished work appear here. Settings can turn notifications on.</p>
      </EmptyState>
    );
  }
  return (
    <div class="page">
      {groups.map(({ title, list }) => (
        <section key={title}>
          <h2 class="section-title">{title}</h2>
          <ul class="stack">{list}</ul>
        </section>
      ))}
    </div>
  );
}
