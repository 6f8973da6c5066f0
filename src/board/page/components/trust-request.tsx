import type { VNode } from 'preact';
import type { SettingReport, TrustReport } from '../../../client/setup/trust.js';
import { pendingRequests, runRequest } from '../state/commands.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { useStore } from '../state/store.js';

function Setting({ setting: { file, key, effect, state, value, previous, notes } }: { setting: SettingReport }): VNode {
  return (
    <li>
      <code>{key}</code> in {file}: {effect}{' '}
      <span class={`chip ${state === 'approved' ? 'good' : 'asks'}`}>{state}</span>
      {previous !== null && <pre>{`- ${previous}`}</pre>}
      {value !== null && <pre>{state === 'approved' ? value : `+ ${value}`}</pre>}
      {notes.map((note) => (
        <p key={note}>{note}.</p>
      ))}
    </li>
  );
}

/** The approval carries `report.hash`, so it fails if the settings are no longer the ones shown. */
export function TrustRequest({ workspace, report }: { workspace: string; report: TrustReport }): VNode {
  const isApproving = useStore(pendingRequests).includes('trust');
  const approve = (): Promise<unknown> => postJson(getWorkspacePath(workspace, 'trust'), { hash: report.hash });
  return (
    <section class="banner trust-request" aria-label="Settings to approve">
      <strong>This repository's settings need your approval before new work can start.</strong>
      <ul>
        {report.settings.map((setting) => (
          <Setting key={`${setting.file} ${setting.key}`} setting={setting} />
        ))}
      </ul>
      <button
        type="button"
        disabled={isApproving}
        onClick={() => runRequest('trust', approve, 'The settings are trusted.')}
      >
        Approve settings
      </button>
    </section>
  );
}
