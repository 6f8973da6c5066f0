import type { VNode } from 'preact';
import type { AttachmentView } from '../../../client/board/attachments.js';
import { getWorkspacePath } from '../state/http.js';
import { useFetch } from '../state/use-fetch.js';

interface AttachmentsProps {
  workspace: string;
  ticket: string;
  /** The list is fetched again when this changes. Each fetch asks the tracker. */
  version: string;
}

export function Attachments({ workspace, ticket, version }: AttachmentsProps): VNode | null {
  const path = getWorkspacePath(workspace, `tickets/${ticket}/attachments`);
  const { value: attachments = [], error } = useFetch<AttachmentView[]>(path, version);
  if (attachments.length === 0 && !error) return null;
  return (
    <section>
      <h3>Attachments</h3>
      {error && (
        <p class="muted" dir="auto">
          {`They cannot be listed. ${error}`}
        </p>
      )}
      {attachments.length > 0 && (
        <ul class="attachments">
          {attachments.map(({ name, size, problem }, index) => (
            <li key={index}>
              <span dir="auto">{name}</span>
              <span class="muted">{size}</span>
              {problem && <span class="attachment-problem">{problem}</span>}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
