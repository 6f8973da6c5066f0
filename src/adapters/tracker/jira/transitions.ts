import { z } from 'zod';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import { parseRunKey, type TicketEvent } from '../../../domain/ticket/tracker-write.js';
import type { JiraApi } from './api.js';
import { postComment } from './comments.js';
import { toEnglishName } from './english-names.js';
import { getRefusalMessage, IGNORED_RESPONSE } from './http.js';
import { isCancelledName, type Status, statusSchema } from './issues.js';
import { getIssueProjectKey } from './jql.js';
import type { JiraOptions } from './options.js';
import { isSameName } from './projects.js';

/** The issue property that records recent moves. The status alone cannot distinguish a retry from a new move. */
const MOVES_PROPERTY = 'forman.moves';
const MAX_RECORDED_MOVES = 40;

const moveSchema = z.object({ once: z.string(), name: z.string(), from: z.string(), to: z.string() });
type Move = z.infer<typeof moveSchema>;

const issueStatusSchema = z.object({
  fields: z.object({ status: statusSchema }),
  properties: z
    .object({ [MOVES_PROPERTY]: z.object({ moves: z.array(moveSchema) }) })
    .optional()
    .catch(undefined),
});
const transitionSchema = z.object({ id: z.string(), name: z.string(), to: statusSchema });
export type Transition = z.infer<typeof transitionSchema>;

/** The ticket workflow posts its own comments for review and for halts. */
const EVENT_COMMENTS: Partial<Record<TicketEvent, string>> = {
  started: 'Started.',
  shipped: 'Shipped.',
  withdrawn: 'This ticket was withdrawn, so no more work is planned for it.',
};

export async function fetchAvailableTransitions(api: JiraApi, key: string): Promise<Transition[]> {
  return (
    await api.call(`/issue/${key}/transitions`, {
      responseSchema: z.object({ transitions: z.array(transitionSchema) }),
    })
  ).transitions;
}

/** Returns the first move of the run that `idempotencyKey` belongs to that changed the status. */
function findFirstMove(moves: Move[], idempotencyKey: string): Move | undefined {
  return moves.find(({ once, from, to }) => parseRunKey(once) === parseRunKey(idempotencyKey) && from !== to);
}

/** Prefers the status with the id `originalId`, in which the run found the issue. */
function selectUnstartedTransition(transitions: Transition[], originalId: string | undefined): Transition | undefined {
  const unstarted = transitions.filter(({ to }) => to.statusCategory.key === 'new');
  return unstarted.find(({ to }) => to.id === originalId) ?? unstarted[0];
}

/** If `name` is undefined, selects a transition that closes the issue. */
function selectTransition(transitions: Transition[], name: string | undefined): Transition | undefined {
  if (name)
    return (
      transitions.find(({ to }) => isSameName(to.name, name)) ??
      transitions.find((candidate) => isSameName(candidate.name, name))
    );
  const closing = transitions.filter(({ to }) => to.statusCategory.key === 'done');
  return closing.find(({ to }) => isCancelledName(to.name)) ?? closing[0];
}

/** A move is recorded before it is applied, so the last one counts only if the status changed. */
function isMoveApplied(moves: Move[], idempotencyKey: string, currentStatus: Status): boolean {
  const recorded = moves.find((candidate) => candidate.once === idempotencyKey);
  return (
    recorded !== undefined &&
    (recorded !== moves.at(-1) || recorded.from !== currentStatus.id || recorded.from === recorded.to)
  );
}

/** Resolves to a warning if the transition is unavailable or refused. */
export async function moveIssue(
  api: JiraApi,
  ticket: TicketRef,
  event: TicketEvent,
  idempotencyKey: string,
  options: JiraOptions,
): Promise<string | null> {
  const postEventComment = async (text: string, key: string): Promise<void> => {
    if (!options.comments) return;
    // A refused comment must not prevent the transition.
    await postComment(api, ticket, `forman: ${text}`, key).catch(getRefusalMessage);
  };
  const { fields, properties } = await api.call(`/issue/${ticket.key}?fields=status&properties=${MOVES_PROPERTY}`, {
    responseSchema: issueStatusSchema,
  });
  const [currentStatus, moves] = [fields.status, properties?.[MOVES_PROPERTY].moves ?? []];
  const isFinished = currentStatus.statusCategory.key === 'done';
  const text = EVENT_COMMENTS[event];
  // Keyed by run, because a resumed run emits `started` again. `shipped` is posted on a finished issue too, because
  // Jira automation may close it on merge.
  if (text && (!isFinished || event === 'shipped'))
    await postEventComment(text, `${parseRunKey(idempotencyKey)}.${event}`);

  const configuredName = options.transitions[event];
  const name = configuredName && (await toEnglishName(api, getIssueProjectKey(ticket.id), 'status', configuredName));
  const originalId = findFirstMove(moves, idempotencyKey)?.from;
  // A status such as Blocked can have the category `new`, so the category counts only if the run made no move.
  const isUnstarted =
    currentStatus.statusCategory.key === 'new' && (originalId ?? currentStatus.id) === currentStatus.id;
  const returnsToUnstarted = event === 'released' || event === 'reopened';
  const needsMove = returnsToUnstarted ? !isUnstarted : Boolean(name) || event === 'withdrawn';
  // A workflow with no cancelled status closes a withdrawn issue as done, so `reopened` applies to any closed status.
  const isApplicable = isFinished === (event === 'reopened');
  if (!isApplicable || !needsMove || isMoveApplied(moves, idempotencyKey, currentStatus)) return null;
  if (!options.moves) return event === 'withdrawn' ? `${ticket.id} stays open, because "jira.moves" is off.` : null;

  const targetName = name ?? (returnsToUnstarted ? 'an unstarted status' : 'a closed status');
  const recordMove = (to: Status): Promise<unknown> => {
    const entry = { once: idempotencyKey, name: targetName, from: currentStatus.id, to: to.id };
    const body = {
      moves: [...moves.filter((candidate) => candidate.once !== idempotencyKey), entry].slice(-MAX_RECORDED_MOVES),
    };
    return api
      .call(`/issue/${ticket.key}/properties/${MOVES_PROPERTY}`, {
        method: 'PUT',
        body,
        responseSchema: IGNORED_RESPONSE,
      })
      .catch(getRefusalMessage);
  };
  const isAtTarget =
    isSameName(currentStatus.name, targetName) ||
    moves.some(
      ({ name: recordedName, from, to }) => recordedName === targetName && to === currentStatus.id && from !== to,
    );
  const transitions = isAtTarget ? [] : await fetchAvailableTransitions(api, ticket.key);
  const transition = returnsToUnstarted
    ? selectUnstartedTransition(transitions, originalId)
    : selectTransition(transitions, name);
  if (isAtTarget || transition?.to.id === currentStatus.id) return recordMove(currentStatus).then(() => null);

  let reason = 'No such transition is open.';
  if (transition) {
    await recordMove(transition.to);
    const body = { transition: { id: transition.id } };
    const refusal = await api
      .call(`/issue/${ticket.key}/transitions`, { method: 'POST', body, responseSchema: IGNORED_RESPONSE })
      .then(() => null, getRefusalMessage);
    if (refusal === null) return null;
    reason = refusal;
  }
  const warning = `could not move to ${targetName} from ${currentStatus.name}. ${reason}`;
  await postEventComment(warning, `${idempotencyKey}.unmoved`);
  await recordMove(currentStatus);
  return `${ticket.id} ${warning}`;
}
