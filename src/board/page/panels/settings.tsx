import { Trash2 } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { WorkspaceView } from '../../../client/board/feed-registry.js';
import type { ServiceStatus } from '../../../client/service/installation.js';
import { FieldError } from '../components/field-error.js';
import { Panel } from '../components/panel.js';
import { IconButton, RadioGroup, Swatch, type WorkspaceProps } from '../components/primitives.js';
import { pendingRequests, runRequest, showToast } from '../state/commands.js';
import { getDraftKey } from '../state/drafts.js';
import { getWorkspacePath, postJson, sendWrite } from '../state/http.js';
import { preferences, THEMES, updatePreferences } from '../state/preferences.js';
import { openPanel } from '../state/route.js';
import { useStore } from '../state/store.js';
import { useFetch } from '../state/use-fetch.js';
import { useForm } from '../state/use-form.js';

function Setting({ name, hint, children }: { name: string; hint: string; children: ComponentChildren }): VNode {
  return (
    <div class="setting">
      <p>
        <b>{name}</b>
        <span class="muted">{hint}</span>
      </p>
      {children}
    </div>
  );
}

function Switch({ label, on, onChange }: { label: string; on: boolean; onChange(on: boolean): unknown }): VNode {
  return <button type="button" role="switch" aria-label={label} aria-checked={on} onClick={() => onChange(!on)} />;
}

async function setNotify(notify: boolean): Promise<void> {
  if (!notify || (await globalThis.Notification?.requestPermission()) === 'granted') updatePreferences({ notify });
  else showToast("The browser blocks this page's notifications. Allow them in its site settings.", 'bad');
}

function LoginService({ workspaceId }: { workspaceId: string }): VNode {
  const path = getWorkspacePath(workspaceId, 'service');
  const [changeCount, setChangeCount] = useState(0);
  const { value, error } = useFetch<ServiceStatus>(path, changeCount);
  const setInstalled = async (installed: boolean): Promise<void> => {
    await runRequest('service', () => postJson(path, { action: installed ? 'install' : 'uninstall' }), 'Saved.');
    setChangeCount((count) => count + 1);
  };
  const hint = error ?? (value?.problems.join(' ') || 'Continue open work after a reboot, in every workspace.');
  return (
    <Setting name="Start at login" hint={hint}>
      <Switch label="Start at login" on={value?.installed ?? false} onChange={setInstalled} />
    </Setting>
  );
}

function Concurrency({ workspaceId, savedValue }: { workspaceId: string; savedValue: number | null }): VNode {
  const form = useForm<string | null>(getDraftKey('concurrency', workspaceId), null, ['concurrency']);
  const isEdited = form.value !== null;
  const saveValue = (): void => {
    if (isEdited)
      void form.submit(getWorkspacePath(workspaceId, 'settings'), { concurrency: Number(form.value) }, 'Saved.');
  };
  return (
    <Setting name="Concurrency" hint={isEdited ? 'Not saved yet: press Enter.' : 'Agent sessions at once.'}>
      <input
        type="number"
        aria-label="Concurrency"
        min={1}
        max={64}
        {...form.getFieldProps()}
        value={form.value ?? savedValue ?? ''}
        onInput={(event) => form.set(event.currentTarget.value)}
        // Not after an error, which moves the focus back here and would trap it.
        onBlur={() => !form.error && saveValue()}
        onKeyDown={(event) => event.key === 'Enter' && saveValue()}
      />
      <FieldError form={form} />
    </Setting>
  );
}

function Workspaces({ workspaces }: { workspaces: WorkspaceView[] }): VNode {
  const form = useForm(getDraftKey('workspace-path', ''), '', ['path']);
  const addWorkspace = async (event: Event): Promise<void> => {
    event.preventDefault();
    await form.submit('/workspaces', { path: form.value });
  };
  const removeWorkspace = ({ id, name }: WorkspaceView): Promise<boolean> =>
    runRequest(
      'workspaces',
      () => sendWrite('DELETE', `/workspaces/${id}`),
      `${name} is removed and spends nothing: picking is off, and its runs and plans are paused. Their work is kept, so you can add it again and resume them.`,
    );
  return (
    <section>
      <h3>Workspaces</h3>
      {workspaces.map((workspace) => (
        <div key={workspace.id} class="setting">
          <Swatch workspace={workspace} />
          <p>
            <b dir="auto">{workspace.name}</b>
            <span class="muted">{workspace.missing ? `Missing: ${workspace.root}` : workspace.root}</span>
          </p>
          {!workspace.launched && (
            <IconButton
              icon={Trash2}
              label={`Remove ${workspace.name} from the list`}
              onClick={() => removeWorkspace(workspace)}
            />
          )}
        </div>
      ))}
      {workspaces.length > 1 && (
        <p class="muted">Removing a workspace turns off its picking, pauses its runs and plans, and deletes nothing.</p>
      )}
      <form class="text-entry" onSubmit={addWorkspace}>
        <input
          aria-label="Path of a repository"
          placeholder="/path/to/a/repository"
          dir="auto"
          {...form.getFieldProps()}
          value={form.value}
          onInput={(e) => form.set(e.currentTarget.value)}
        />
        <button type="submit" disabled={form.busy || !form.value.trim()}>
          Add
        </button>
        <FieldError form={form} />
      </form>
    </section>
  );
}

export function Settings({
  workspace: { id, name, summary },
  workspaces,
}: WorkspaceProps & { workspaces: WorkspaceView[] }): VNode {
  const { theme, notify, shortcuts } = useStore(preferences);
  const isSavingPicking = useStore(pendingRequests).includes('picking');
  const setPicking = (picking: boolean): Promise<boolean> =>
    runRequest('picking', () => postJson(getWorkspacePath(id, 'settings'), { picking }), 'Saved.');
  return (
    <Panel title="Settings" kind="modal" onClose={() => openPanel.set(null)}>
      <div class="body">
        <section>
          <h3>This browser</h3>
          <Setting name="Theme" hint="Auto follows your system.">
            <RadioGroup
              label="Theme"
              options={THEMES}
              value={theme}
              onChange={(chosen) => updatePreferences({ theme: chosen })}
            />
          </Setting>
          <Setting name="Notifications" hint="When a ticket needs you or reaches review.">
            <Switch label="Notifications" on={notify} onChange={setNotify} />
          </Setting>
          <Setting name="Single-key shortcuts" hint="Turn them off if speech input or a screen reader triggers them.">
            <Switch
              label="Single-key shortcuts"
              on={shortcuts}
              onChange={(on) => updatePreferences({ shortcuts: on })}
            />
          </Setting>
        </section>
        <section>
          <h3>Work in {name}</h3>
          <Concurrency workspaceId={id} savedValue={summary.concurrency} />
          <Setting
            name="Pick automatically"
            hint={isSavingPicking ? 'One moment…' : 'Start every ready ticket, as forman watch does.'}
          >
            <Switch label="Pick automatically" on={summary.picking} onChange={setPicking} />
          </Setting>
          <LoginService workspaceId={id} />
        </section>
        <Workspaces workspaces={workspaces} />
      </div>
    </Panel>
  );
}
