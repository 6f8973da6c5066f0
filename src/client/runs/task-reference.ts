import { findRunView } from '../../adapters/storage/find-run-view.js';
import type { Workspace } from '../../adapters/storage/workspace.js';

export interface TaskReference {
  ticket: string;
  /** Undefined if the id is a ticket's. */
  task?: string;
}

/** Splits the id of a ticket or of a sub-task. A ticket's id can contain a dot too, so the runs' records decide. */
export function resolveTaskReference(workspace: Workspace, text: string): TaskReference {
  const id = text.trim();
  const dotIndex = id.lastIndexOf('.');
  const parent = dotIndex > 0 && !findRunView(workspace, id) && findRunView(workspace, id.slice(0, dotIndex));
  return parent ? { ticket: parent.ticket, task: id } : { ticket: id };
}
