import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SessionDetail } from '../../../client/runs/sessions.js';
import type { SessionRecord } from '../../../domain/task/session-record.js';
import { describeSession, MESSAGE_LABELS } from '../../../domain/task/session-text.js';
import { LocalTime } from '../components/local-time.js';
import { FetchPlaceholder, toLabel } from '../components/primitives.js';
import { useFetch } from '../state/use-fetch.js';

interface FetchProps {
  path: string;
  version: string;
}

const DOT_CLASSES: Record<SessionRecord['status'], string> = {
  running: 'is-in_progress',
  answered: 'is-done',
  failed: 'is-failed',
  interrupted: 'is-todo',
};

function ScrollableText({ label, text }: { label: string; text: string }): VNode {
  return (
    <div>
      <b>{label}</b>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be reachable by keyboard. */}
      <pre class="session-text" dir="auto" tabIndex={0}>
        {text}
      </pre>
    </div>
  );
}

function Messages({ path, version }: FetchProps): VNode {
  const fetched = useFetch<SessionDetail>(path, version);
  if (!fetched.value) return <FetchPlaceholder fetched={fetched} />;
  return (
    <>
      {fetched.value.messages.map(({ kind, text }) => (
        <ScrollableText label={MESSAGE_LABELS[kind]} text={text} />
      ))}
    </>
  );
}

/** Fetches the messages only while it is expanded, because prompts are large. */
function Session({ path, version, session }: FetchProps & { session: SessionRecord }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { name, status, started_at, reason } = session;
  return (
    <details class="session" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span class={`dot ${DOT_CLASSES[status]}`} /> {name}{' '}
        <span class="muted">
          {toLabel(status)} · <LocalTime time={started_at} />
        </span>
      </summary>
      {isOpen && (
        <>
          {describeSession(session).map((line) => (
            <p key={line} class="muted" dir="auto">
              {line}
            </p>
          ))}
          {reason && <ScrollableText label="Reason" text={reason} />}
          <Messages path={`${path}/${encodeURIComponent(name)}`} version={status === 'running' ? version : status} />
        </>
      )}
    </details>
  );
}

export function Sessions({ path, version }: FetchProps): VNode | null {
  const sessions = useFetch<SessionRecord[]>(path, version).value;
  if (!sessions?.length) return null;
  return (
    <section class="box">
      <h3>Sessions</h3>
      {sessions.map((session) => (
        <Session key={session.name} path={path} version={version} session={session} />
      ))}
    </section>
  );
}
