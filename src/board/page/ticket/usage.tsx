import type { VNode } from 'preact';
import { toUsageTable } from '../../../domain/spending/usage-text.js';
import type { UsageRow } from '../../../domain/spending/usage-view.js';
import { toLabel } from '../components/primitives.js';

const TITLE = 'Sessions, tokens and cost';

export function Usage({ usage }: { usage: UsageRow[] }): VNode {
  const { headings, rows, note } = toUsageTable(usage);
  return (
    <section>
      <h3>{TITLE}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be reachable by keyboard. */}
      <section class="usage" tabIndex={0} aria-label={TITLE}>
        <table>
          <thead>
            <tr>
              {headings.map((heading) => (
                <th key={heading} scope="col">
                  {toLabel(heading)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(([role = '', ...cells]) => (
              <tr key={role}>
                <th scope="row">{toLabel(role)}</th>
                {cells.map((cell) => (
                  <td>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      {note && <p class="muted">{note}</p>}
    </section>
  );
}
