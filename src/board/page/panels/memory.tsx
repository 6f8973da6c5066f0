import { Pencil, Trash2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LessonView, MemoryView } from '../../../domain/memory/view.js';
import { FieldError } from '../components/field-error.js';
import { Panel } from '../components/panel.js';
import { FetchPlaceholder, IconButton, InlineText, type WorkspaceProps } from '../components/primitives.js';
import { confirmation, runRequest } from '../state/commands.js';
import { getDraftKey } from '../state/drafts.js';
import { getWorkspacePath, sendWrite } from '../state/http.js';
import { openPanel } from '../state/route.js';
import { useFetch } from '../state/use-fetch.js';
import { useForm } from '../state/use-form.js';

interface LessonFormProps {
  workspaceId: string;
  /** The lesson to edit. Without it, the form adds one. */
  lesson?: LessonView;
  onClose(): void;
}

function LessonForm({ workspaceId, lesson, onClose }: LessonFormProps): VNode {
  const form = useForm(getDraftKey('lesson', workspaceId, String(lesson?.number ?? '')), lesson?.text ?? '');
  const textarea = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (lesson) textarea.current?.focus();
  }, []);
  const saveLesson = async (event: Event): Promise<void> => {
    event.preventDefault();
    const path = getWorkspacePath(workspaceId, lesson ? `memory/${lesson.number}` : 'memory');
    if (await form.submit(path, { text: form.value }, 'Saved.')) onClose();
  };
  const discardEdit = (): void => {
    form.clear();
    onClose();
  };
  return (
    <form class="lesson-form" onSubmit={saveLesson}>
      <textarea
        ref={textarea}
        {...form.getFieldProps()}
        dir="auto"
        rows={2}
        aria-label={lesson ? `Text of lesson ${lesson.number}` : 'New lesson'}
        placeholder="One short fact about this repository"
        value={form.value}
        onInput={(event) => form.set(event.currentTarget.value)}
      />
      <FieldError form={form} />
      {lesson && (
        <button type="button" onClick={discardEdit}>
          Cancel
        </button>
      )}
      <button type="submit" class={form.value ? 'primary' : ''} aria-disabled={form.busy}>
        {lesson ? 'Save' : 'Add'}
      </button>
    </form>
  );
}

function LessonRow(props: { workspaceId: string; lesson: LessonView; onChange(): void }): VNode {
  const { workspaceId, lesson, onChange } = props;
  const { number, text, source_label, warning } = lesson;
  const [isEditing, setEditing] = useState(false);
  const row = useRef<HTMLLIElement>(null);
  const closeEditor = (): void => {
    setEditing(false);
    row.current?.focus();
    onChange();
  };
  const removeLesson = async (): Promise<void> => {
    const path = getWorkspacePath(workspaceId, `memory/${number}`);
    await runRequest(path, () => sendWrite('DELETE', path), `Lesson ${number} is removed.`);
    // The focused button is about to be removed.
    row.current?.closest('dialog')?.querySelector('h2')?.focus();
    onChange();
  };
  const confirmRemoval = (): void =>
    confirmation.set({
      question: `Remove lesson ${number}?`,
      detail: text,
      confirmLabel: 'Remove',
      tone: 'danger',
      onConfirm: removeLesson,
    });
  return (
    <li ref={row} class="setting lesson" tabIndex={-1}>
      {isEditing ? (
        <LessonForm workspaceId={workspaceId} lesson={lesson} onClose={closeEditor} />
      ) : (
        <>
          <p>
            <span dir="auto">
              <InlineText text={text} />
            </span>
            <span class="muted">
              {number} · {source_label}
            </span>
            {warning && <b>{warning}</b>}
          </p>
          <IconButton icon={Pencil} label={`Edit lesson ${number}`} onClick={() => setEditing(true)} />
          <IconButton icon={Trash2} label={`Remove lesson ${number}`} onClick={confirmRemoval} />
        </>
      )}
    </li>
  );
}

export function MemoryPanel({ workspace }: WorkspaceProps): VNode {
  const [changeCount, setChangeCount] = useState(0);
  const reloadLessons = (): void => setChangeCount((count) => count + 1);
  // Runs record lessons as they work.
  const version = `${changeCount} ${workspace.cards.map(({ column }) => column).join()}`;
  const fetched = useFetch<MemoryView>(getWorkspacePath(workspace.id, 'memory'), version);
  const view = fetched.error ? undefined : fetched.value;
  return (
    <Panel title="Memory" kind="modal" onClose={() => openPanel.set(null)}>
      <div class="body">
        {view ? (
          <section>
            <p class="muted">
              {view.lessons.length === 0 && 'No lessons yet. '}
              Lessons come from agents, fix rounds and your feedback. The agents of later tickets get them as notes.{' '}
              {view.notices.join(' ')}
            </p>
            <LessonForm workspaceId={workspace.id} onClose={reloadLessons} />
            <ul class="lessons" aria-label="Lessons">
              {view.lessons.map((lesson) => (
                <LessonRow key={lesson.number} workspaceId={workspace.id} lesson={lesson} onChange={reloadLessons} />
              ))}
            </ul>
          </section>
        ) : (
          <FetchPlaceholder fetched={fetched} />
        )}
      </div>
    </Panel>
  );
}
