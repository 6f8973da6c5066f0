import { Paperclip, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { StagedAttachment } from '../../../domain/attachment/attachment.js';
import { findLimitViolation, formatFileSize } from '../../../domain/attachment/limits.js';
import { getErrorMessage } from '../../../domain/errors.js';
import { FieldError } from '../components/field-error.js';
import { getWorkspacePath, uploadFile } from '../state/http.js';
import type { Form } from '../state/use-form.js';

type AttachmentForm<T> = Form<T & { attachments?: StagedAttachment[] }>;

export interface Uploads {
  isUploading: boolean;
  addFiles(files: File[]): Promise<void>;
  /** For the element that takes pasted and dropped files. */
  handlers: {
    onPaste(event: ClipboardEvent): void;
    onDragOver(event: DragEvent): void;
    onDrop(event: DragEvent): void;
  };
}

/** Uploads each file when it is added, so that the form's draft holds only references and survives a reload. */
export function useUploads<T>(workspace: string, form: AttachmentForm<T>): Uploads {
  const [pendingCount, setPendingCount] = useState(0);

  async function addFile(file: File): Promise<void> {
    const violation = findLimitViolation(form.read().attachments ?? [], file.size);
    if (violation) throw new Error(`Cannot attach ${file.name}: ${violation}.`);
    const path = getWorkspacePath(workspace, `attachments?name=${encodeURIComponent(file.name)}`);
    const attachment = await uploadFile<StagedAttachment>(path, file);
    const value = form.read();
    form.set({ ...value, attachments: [...(value.attachments ?? []), attachment] });
  }

  async function addFiles(files: File[]): Promise<void> {
    const errors: string[] = [];
    setPendingCount((count) => count + 1);
    for (const file of files) await addFile(file).catch((error: unknown) => errors.push(getErrorMessage(error)));
    setPendingCount((count) => count - 1);
    if (errors.length > 0) form.showError(errors.slice(0, 3).join(' '), 'attachments');
  }

  function takeFiles(event: Event, transfer: DataTransfer | null): void {
    if (!transfer?.files.length) return;
    event.preventDefault();
    void addFiles(Array.from(transfer.files));
  }

  return {
    isUploading: pendingCount > 0,
    addFiles,
    handlers: {
      onPaste(event) {
        // Office programs put a picture of copied text beside the text itself.
        if (!event.clipboardData?.types.includes('text/rtf')) takeFiles(event, event.clipboardData);
      },
      onDragOver(event) {
        if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
      },
      onDrop: (event) => takeFiles(event, event.dataTransfer),
    },
  };
}

export function AttachmentField<T>({ form, uploads }: { form: AttachmentForm<T>; uploads: Uploads }): VNode {
  const picker = useRef<HTMLInputElement>(null);
  const { attachments = [] } = form.value;
  const { id: buttonId, 'aria-describedby': errorId } = form.getFieldProps('attachments');

  function removeAttachment(id: string): void {
    const remaining = attachments.filter((attachment) => attachment.id !== id);
    form.set({ ...form.value, attachments: remaining.length > 0 ? remaining : undefined });
    document.getElementById(buttonId)?.focus();
  }

  return (
    <div class="field">
      Attachments
      {attachments.length > 0 && (
        <ul class="attachments">
          {attachments.map(({ id, name, size }) => (
            <li key={id}>
              <span dir="auto">{name}</span>
              <span class="muted">{formatFileSize(size)}</span>
              <button type="button" class="icon" aria-label={`Remove ${name}`} onClick={() => removeAttachment(id)}>
                <X size={16} aria-hidden="true" />
              </button>
            </li>
          ))}
        </ul>
      )}
      <div class="row">
        <button type="button" id={buttonId} aria-describedby={errorId} onClick={() => picker.current?.click()}>
          <Paperclip size={16} aria-hidden="true" /> Add files
        </button>
        <span class="muted" aria-live="polite">
          {uploads.isUploading ? 'Uploading…' : 'You can also paste or drop them here.'}
        </span>
      </div>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          void uploads.addFiles(Array.from(currentTarget.files ?? []));
          currentTarget.value = '';
        }}
      />
      <FieldError form={form} field="attachments" />
    </div>
  );
}
