import { Bot } from 'lucide-preact';
import type { VNode } from 'preact';
import type { LogEntry } from '../../../client/runs/logs.js';
import type { RunView } from '../../../domain/run/view.js';
import { formatUsd } from '../../../domain/text.js';
import { LocalTime } from '../components/local-time.js';
import { EmptyState, FetchPlaceholder, Prose, toLabel } from '../components/primitives.js';
import { useFetch } from '../state/use-fetch.js';
import { Sessions } from './sessions.js';

/** Renders one log per task or step: running tasks first, then by recency. */
export function Activity({ path, version, state }: { path: string; version: string; state: RunView }): VNode {
  const fetched = useFetch<LogEntry[]>(`${path}/activity`, version);
  const entries = fetched.value;
  if (!entries) return <FetchPlaceholder fetched={fetched} />;
  if (entries.length === 0) return <EmptyState icon={Bot} title="No agent activity yet" />;
  const tasks = new Map([...state.subtasks, ...state.fixes].map((task) => [task.id, task]));
  const getRunningRank = (source: string): number => Number(tasks.get(source)?.status === 'in_progress');
  const sources = [...new Set(entries.map(({ source }) => source))]
    .reverse()
    .sort((a, b) => getRunningRank(b) - getRunningRank(a));
  return (
    <>
      <Sessions path={`${path}/sessions`} version={version} />
      {sources.map((source) => {
        const task = tasks.get(source);
        return (
          <section key={source} class="box">
            <div class="row">
              <span class={`dot is-${task?.status ?? 'todo'}`} />
              <b class="grow truncate" dir="auto">
                {task?.goal ?? toLabel(source)}
              </b>
              {task && (
                <span class="muted">{`${source} · ${toLabel(task.status)}${task.cost_usd ? ` · ${formatUsd(task.cost_usd, state.cost_estimated)}` : ''}`}</span>
              )}
            </div>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be reachable by keyboard. */}
            <div class="log" role="log" aria-live="off" tabIndex={0} aria-label={`Log of ${source}`}>
              <ol>
                {entries
                  .filter((entry) => entry.source === source)
                  .map(({ at, text }) => (
                    <li>
                      <LocalTime time={at} />
                      <span dir="auto">{text}</span>
                    </li>
                  ))}
              </ol>
            </div>
          </section>
        );
      })}
      <div class="muted">
        <Prose text={`This is the end of the log. \`forman logs ${state.ticket}\` prints all of it.`} />
      </div>
    </>
  );
}
