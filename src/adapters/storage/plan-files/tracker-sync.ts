import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readUserFile } from '../../../config/user-file.js';
import { UserError } from '../../../domain/errors.js';
import { findCycle } from '../../../domain/graph.js';
import { getTicketFilePath, PLAN_LABEL, type Plan, type PlanTicket } from '../../../domain/plan/plan.js';
import { isClosingEvent } from '../../../domain/plan/tracker-event.js';
import type { TicketText } from '../../../domain/run/regions.js';
import { type Redactor, redactJson } from '../../../domain/secrets.js';
import { joinParagraphs, stripControlCharacters, toSingleLine } from '../../../domain/text.js';
import { isFinished, type Ticket, type TicketRef } from '../../../domain/ticket/ticket.js';
import type { TicketEvent } from '../../../domain/ticket/tracker-write.js';
import type { Tracker } from '../../tracker/tracker.js';
import { writeText } from '../files.js';
import { computeDigest } from '../workspace.js';
import { updateTicketFileText } from './format.js';
import { getMirrorFilePath, type MirroredTicket, type PlanMirror, readMirror, writeMirror } from './mirror.js';
import { moveMirroredTicket } from './move-ticket.js';

export interface MirrorSyncResult {
  mirror: PlanMirror;
  /** A one-line description of each change. */
  changes: string[];
  warnings: string[];
}

export interface PushMirrorOptions {
  dir: string;
  plan: Plan;
  goal: TicketRef | null;
  /** The tracker project for new tickets, instead of a project named after the plan. */
  project?: string;
  /** The provenance label. */
  label: string;
  redact: Redactor;
  /** Returns the event that represents the current progress of `ticket`, or null if there is none. */
  getTicketEvent(ticket: PlanTicket): TicketEvent | null;
}

const hashTicketText = ({ title, description }: TicketText): string =>
  computeDigest(`${title}\0${description.trim()}`, 12);
const toTicketRef = ({ id, key }: MirroredTicket): TicketRef => ({ id, key });

/** Increments `writes`, so that recreating the same link uses a new idempotency key. */
function removeBlocker(mirrored: MirroredTicket, dependencyId: string): void {
  Object.assign(mirrored, {
    blockers: mirrored.blockers.filter((otherId) => otherId !== dependencyId),
    writes: mirrored.writes + 1,
  });
}

function readMirrorForTracker(planDirectory: string, tracker: Tracker): PlanMirror | null {
  const mirror = readMirror(planDirectory);
  if (!mirror || mirror.tracker === tracker.kind) return mirror;
  const remedy = `Pass --tracker ${mirror.tracker}, or delete ${getMirrorFilePath(planDirectory)} to create a new mirror.`;
  throw new UserError('other_tracker', `This plan is mirrored to ${mirror.tracker}, not ${tracker.kind}. ${remedy}`);
}

/**
 * Returns tracker tickets by key. An unreadable ticket maps to null and adds a warning. A deleted ticket has no entry.
 */
async function fetchTrackerTickets(
  tracker: Tracker,
  mirroredTickets: MirroredTicket[],
  warnings: string[],
): Promise<Map<string, Ticket | null>> {
  const ticketsByKey = new Map<string, Ticket | null>();
  const tickets = await tracker.lookup(mirroredTickets.map(toTicketRef), (key, { message }) => {
    ticketsByKey.set(key, null);
    warnings.push(message);
  });
  for (const ticket of tickets) ticketsByKey.set(ticket.key, ticket);
  return ticketsByKey;
}

/** Updates the tracker to match the plan files. Sends only changes, and is safe to interrupt and retry. */
export async function pushMirror(tracker: Tracker, options: PushMirrorOptions): Promise<MirrorSyncResult> {
  const { dir: planDirectory, plan, goal, redact } = options;
  const mirrorDefaults = {
    tracker: tracker.kind,
    key: randomBytes(5).toString('hex'),
    goal: goal?.id ?? null,
    project: null,
  };
  const mirror: PlanMirror = readMirrorForTracker(planDirectory, tracker) ?? { ...mirrorDefaults, tickets: {} };
  const [changes, warnings]: [string[], string[]] = [[], []];
  const createIdempotencyKey = (...parts: (string | number)[]): string => [mirror.key, ...parts].join('.');
  const recordChange = (change: string): void => {
    changes.push(change);
    writeMirror(planDirectory, mirror);
  };
  const transitionTicket = async (id: string, mirrored: MirroredTicket, event: TicketEvent | null): Promise<void> => {
    const onMoved = (sentEvent: TicketEvent): void => recordChange(`${mirrored.id}: ${sentEvent}`);
    warnings.push(...(await moveMirroredTicket(tracker, { mirror, id, mirrored, event, onMoved })));
  };

  mirror.project = options.project ?? mirror.project;
  writeMirror(planDirectory, mirror);
  if (!goal && !mirror.project && tracker.createProject) {
    mirror.project = await tracker.createProject(redact(plan.title), redact(plan.prd), createIdempotencyKey('project'));
    recordChange(`Project: ${mirror.project}`);
  }
  for (const ticket of plan.tickets) {
    const { id, priority, type, points, needsPerson } = ticket;
    const text = redactJson({ title: ticket.title, description: ticket.description }, redact);
    const mirrored = mirror.tickets[id];
    // A tracker creates tickets as open, so one that is already finished gets no copy.
    if (!mirrored && ticket.status === 'todo') {
      const labels = [
        options.label,
        PLAN_LABEL,
        ...ticket.labels.filter((label) => label !== options.label),
        ...(type === 'quick' ? [type] : []),
        ...(needsPerson ? ['needs-a-person'] : []),
      ];
      const fields = { priority, labels, type, estimate: points, project: mirror.project };
      const created = await tracker.create(
        { ...text, ...fields, ...(goal && { relatedTo: goal, parent: goal }) },
        createIdempotencyKey(id),
      );
      warnings.push(...created.warnings);
      const initialSyncState = { theirs: null, event: null, blockers: [], writes: 0 };
      mirror.tickets[id] = {
        id: created.id,
        key: created.key,
        url: created.url,
        ours: hashTicketText(ticket),
        ...initialSyncState,
      };
      recordChange(`${created.id}: created for ${id}`);
    } else if (mirrored && mirrored.ours !== hashTicketText(ticket)) {
      const body = joinParagraphs('forman: The plan now says:', `**${text.title}**`, text.description);
      if (tracker.edit) await tracker.edit(toTicketRef(mirrored), text);
      else
        await tracker.write(
          toTicketRef(mirrored),
          { kind: 'comment', body },
          createIdempotencyKey(id, mirrored.writes),
        );
      Object.assign(mirrored, { ours: hashTicketText(ticket), theirs: null, writes: mirrored.writes + 1 });
      recordChange(`${mirrored.id}: edited`);
    }
  }
  // Remove links before adding any, so that the tracker never sees a reversed dependency as a cycle.
  for (const { id, dependsOn } of plan.tickets) {
    const mirrored = mirror.tickets[id];
    for (const dependencyId of mirrored?.blockers.filter((otherId) => !dependsOn.includes(otherId)) ?? []) {
      const blocker = mirror.tickets[dependencyId];
      if (!mirrored || !blocker) continue;
      await tracker.unrelate(toTicketRef(blocker), toTicketRef(mirrored));
      removeBlocker(mirrored, dependencyId);
      recordChange(`${mirrored.id}: no longer blocked by ${blocker.id}`);
    }
  }
  for (const [id, mirrored] of Object.entries(mirror.tickets)) {
    const ticket = plan.tickets.find((candidate) => candidate.id === id);
    for (const dependencyId of ticket?.dependsOn.filter((otherId) => !mirrored.blockers.includes(otherId)) ?? []) {
      const blocker = mirror.tickets[dependencyId];
      if (!blocker) continue;
      await tracker.relate(
        toTicketRef(blocker),
        toTicketRef(mirrored),
        createIdempotencyKey(dependencyId, 'blocks', id, mirrored.writes),
      );
      mirrored.blockers.push(dependencyId);
      recordChange(`${mirrored.id}: blocked by ${blocker.id}`);
    }
    await transitionTicket(id, mirrored, ticket ? options.getTicketEvent(ticket) : 'withdrawn');
  }
  // Trackers normalize Markdown. Record the digest of the stored text, so that `pullMirror` does not detect an edit.
  const ticketsWithoutDigest = Object.values(mirror.tickets).filter((mirrored) => mirrored.theirs === null);
  const ticketsByKey = await fetchTrackerTickets(tracker, ticketsWithoutDigest, warnings);
  for (const mirrored of ticketsWithoutDigest) {
    const remoteTicket = ticketsByKey.get(mirrored.key);
    if (remoteTicket !== null) mirrored.theirs = hashTicketText(remoteTicket ?? { title: '', description: '' });
  }
  writeMirror(planDirectory, mirror);
  return { mirror, changes, warnings: [...new Set(warnings)] };
}

function resolveTicketStatus(
  { state }: Ticket,
  mirrored: MirroredTicket,
  planTicket: PlanTicket,
): PlanTicket['status'] {
  // Ignore state changes that forman itself made.
  if (planTicket.status !== 'todo' || isClosingEvent(mirrored.event)) return planTicket.status;
  return state === 'done' ? 'done' : state === 'cancelled' ? 'dropped' : 'todo';
}

/** Applies changes made in the tracker to the plan files. If both sides changed, the file takes precedence. */
export async function pullMirror(tracker: Tracker, planDirectory: string, plan: Plan): Promise<MirrorSyncResult> {
  const mirror = readMirrorForTracker(planDirectory, tracker);
  if (!mirror)
    throw new UserError(
      'not_mirrored',
      `The plan is not mirrored to a tracker yet. Run \`forman plan sync push ${plan.slug}\`.`,
    );
  const [changes, warnings]: [string[], string[]] = [[], []];
  const ticketsByKey = await fetchTrackerTickets(tracker, Object.values(mirror.tickets), warnings);
  const graph = new Map(plan.tickets.map(({ id, dependsOn }) => [id, dependsOn]));
  const planIdByTrackerId = new Map(Object.entries(mirror.tickets).map(([id, mirrored]) => [mirrored.id, id]));
  for (const planTicket of plan.tickets) {
    const mirrored = mirror.tickets[planTicket.id];
    const trackerTicket = mirrored && ticketsByKey.get(mirrored.key);
    if (mirrored && trackerTicket === undefined)
      warnings.push(`${mirrored.id} no longer exists in the tracker, and ${planTicket.id} stays in the plan.`);
    if (!mirrored || !trackerTicket) continue;
    const updated = { ...planTicket, status: resolveTicketStatus(trackerTicket, mirrored, planTicket) };
    if (mirrored.theirs !== null && mirrored.theirs !== hashTicketText(trackerTicket)) {
      if (mirrored.ours === hashTicketText(planTicket)) {
        Object.assign(updated, {
          title: toSingleLine(trackerTicket.title, 1000),
          description: stripControlCharacters(trackerTicket.description).trim(),
        });
        Object.assign(mirrored, { ours: hashTicketText(updated), theirs: hashTicketText(trackerTicket) });
      } else
        warnings.push(`${planTicket.id} was edited both in its file and as ${mirrored.id}. The file takes precedence.`);
    }
    for (const dependencyId of mirrored.blockers) {
      // A link also disappears when its blocker is deleted or archived, which must not remove the dependency.
      const blocker = ticketsByKey.get(mirror.tickets[dependencyId]?.key ?? '');
      if (!blocker || isFinished(blocker.state) || trackerTicket.blockedBy.some(({ id }) => id === blocker.id))
        continue;
      updated.dependsOn = updated.dependsOn.filter((otherId) => otherId !== dependencyId);
      graph.set(planTicket.id, updated.dependsOn);
      removeBlocker(mirrored, dependencyId);
    }
    for (const dependencyId of trackerTicket.blockedBy.flatMap(({ id }) => planIdByTrackerId.get(id) ?? [])) {
      if (
        mirrored.blockers.includes(dependencyId) ||
        updated.dependsOn.includes(dependencyId) ||
        !graph.has(dependencyId)
      )
        continue;
      if (findCycle(graph.set(planTicket.id, [...updated.dependsOn, dependencyId]))) {
        warnings.push(`${mirrored.id}'s new blocker would make a cycle, so it was left out.`);
        graph.set(planTicket.id, updated.dependsOn);
      } else
        [updated.dependsOn, mirrored.blockers] = [
          [...updated.dependsOn, dependencyId],
          [...mirrored.blockers, dependencyId],
        ];
    }
    if (JSON.stringify(updated) === JSON.stringify(planTicket)) continue;
    const file = join(planDirectory, getTicketFilePath(planTicket.id));
    writeText(file, updateTicketFileText(readUserFile(file) ?? '', planTicket, updated));
    changes.push(`${getTicketFilePath(planTicket.id)}: updated from ${mirrored.id}`);
  }
  writeMirror(planDirectory, mirror);
  return { mirror, changes, warnings };
}
