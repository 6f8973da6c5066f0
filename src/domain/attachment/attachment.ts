/** A file that is stored under `FORMAN_HOME` until its ticket is filed. */
export interface StagedAttachment {
  id: string;
  name: string;
  size: number;
}

export const STAGED_ID_PATTERN = /^[a-f0-9]{32}$/;

/** An attachment that agents do not get. `reason` is a clause, such as "it does not exist". */
export interface MissingAttachment {
  name: string;
  reason: string;
}

/** The number of missing attachments that a note or a prompt names for one reason. */
const MAX_NAMES_PER_REASON = 5;

/** Returns one sentence per distinct reason, so that hundreds of surplus files take one line. */
export function describeMissingAttachments(missing: MissingAttachment[]): string[] {
  return [...new Set(missing.map(({ reason }) => reason))].map((reason) => {
    const names = missing.filter((entry) => entry.reason === reason).map(({ name }) => `"${name}"`);
    const surplusCount = names.length - MAX_NAMES_PER_REASON;
    const list =
      names.slice(0, MAX_NAMES_PER_REASON).join(', ') + (surplusCount > 0 ? ` and ${surplusCount} more` : '');
    return `Not available to agents: ${list} (${reason}).`;
  });
}

/** True if `text` contains `name`, and not only as the end of a longer name. */
export function mentionsFileName(text: string, name: string): boolean {
  return text
    .split(name)
    .slice(0, -1)
    .some((prefix) => !/[\w.-]/.test(prefix.slice(-1)));
}

/** Adds each attachment to the tickets whose description names it, or to all `tickets` if none does. */
export function distributeAttachments<T extends { description: string }>(
  tickets: T[],
  attachments: StagedAttachment[],
): (T & { attachments?: StagedAttachment[] })[] {
  const isNamedBy = ({ name }: StagedAttachment, { description }: T): boolean => mentionsFileName(description, name);
  const shared = attachments.filter((attachment) => !tickets.some((ticket) => isNamedBy(attachment, ticket)));
  return tickets.map((ticket) => {
    const own = attachments.filter((attachment) => shared.includes(attachment) || isNamedBy(attachment, ticket));
    return own.length > 0 ? { ...ticket, attachments: own } : ticket;
  });
}
