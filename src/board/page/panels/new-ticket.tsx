import type { VNode } from 'preact';
import type { FiledTickets } from '../../../client/board/actions.js';
import type { DraftTicket } from '../../../domain/filing/draft.js';
import { PRIORITIES, TICKET_TYPES, type TicketType } from '../../../domain/ticket/ticket.js';
import { FieldError } from '../components/field-error.js';
import { Panel } from '../components/panel.js';
import { RadioGroup, type WorkspaceProps } from '../components/primitives.js';
import { runRequest, showToast } from '../state/commands.js';
import { getDraftKey, hasDraft } from '../state/drafts.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { openPanel } from '../state/route.js';
import { useForm } from '../state/use-form.js';
import { AttachmentField, useUploads } from './attachment-field.js';

type Form = Pick<DraftTicket, 'title' | 'description' | 'type' | 'priority' | 'attachments'>;

const EMPTY_FORM: Form = { title: '', description: '', type: 'standard', priority: 'medium' };

export const TYPE_HINTS: Record<TicketType, string> = {
  quick: 'One agent session with no planning, for a small and clear change.',
  standard: 'Planned into sub-tasks, which agents build side by side.',
  goal: 'Split into several tickets, which come back to you as one review.',
};

const describeFiling = ({ ids }: FiledTickets): string => (ids.length > 0 ? `Created ${ids.join(', ')}.` : '');

/** Shows `emptyMessage` if the tracker has created no ticket yet. */
export function showFilingResult(result: FiledTickets, emptyMessage = ''): void {
  const { warnings } = result;
  showToast([describeFiling(result) || emptyMessage, ...warnings].join(' '), warnings.length > 0 ? 'bad' : 'good');
}

export function NewTicket({ workspace }: WorkspaceProps): VNode {
  const draftKey = getDraftKey('ticket', workspace.id);
  const form = useForm(draftKey, EMPTY_FORM, ['title', 'description', 'attachments']);
  const uploads = useUploads(workspace.id, form);
  const { attachments, ...ticket } = form.value;
  const busy = form.busy || uploads.isUploading;
  const updateForm = (change: Partial<Form>): void => form.set({ ...form.value, ...change });

  async function submitForm(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const queue = event.submitter?.dataset.queue;
    const result = await form.submit(
      getWorkspacePath(workspace.id, 'tickets'),
      { tickets: [ticket], attachments },
      describeFiling,
    );
    if (!result) return;
    showFilingResult(result, queue && 'It is not queued: queue it once it appears.');
    if (openPanel.get() === 'new' && !hasDraft(draftKey)) openPanel.set(null);
    const [id] = result.ids;
    if (id && queue)
      await runRequest(id, () =>
        postJson(getWorkspacePath(workspace.id, `tickets/${id}/actions`), { action: 'queue' }),
      );
  }

  return (
    <Panel title={`New ticket in ${workspace.name}`} kind="modal" onClose={() => openPanel.set(null)}>
      <form class="body" onSubmit={submitForm} {...uploads.handlers}>
        <label class="field">
          Title
          <input
            data-first
            aria-required
            dir="auto"
            {...form.getFieldProps('title')}
            placeholder="What should be done?"
            value={ticket.title}
            onInput={(event) => updateForm({ title: event.currentTarget.value })}
          />
        </label>
        <FieldError form={form} field="title" />
        <label class="field">
          Description
          <textarea
            rows={7}
            dir="auto"
            {...form.getFieldProps('description')}
            placeholder="The problem, how to tell that it is solved, and where to look. Agents have only this, the attachments and the code."
            value={ticket.description}
            onInput={(event) => updateForm({ description: event.currentTarget.value })}
          />
        </label>
        <FieldError form={form} field="description" />
        <AttachmentField form={form} uploads={uploads} />
        <div class="field">
          Type
          <RadioGroup
            label="Type"
            options={TICKET_TYPES}
            value={ticket.type}
            onChange={(type) => updateForm({ type })}
          />
          <span class="muted">{TYPE_HINTS[ticket.type]}</span>
        </div>
        <div class="field">
          Priority
          <RadioGroup
            label="Priority"
            options={PRIORITIES}
            value={ticket.priority}
            onChange={(priority) => updateForm({ priority })}
          />
        </div>
        <footer>
          <button type="submit" disabled={busy}>
            {form.busy ? 'Creating…' : 'Create'}
          </button>
          <button type="submit" class="primary" data-queue="yes" disabled={busy}>
            Create and queue
          </button>
        </footer>
      </form>
    </Panel>
  );
}
