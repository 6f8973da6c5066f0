import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { ClientContext } from '../client/context.js';
import { readAttachmentFiles, setDraftAttachments } from '../client/filings/attachments.js';
import { type Drafter, openDrafter } from '../client/filings/drafter.js';
import { createDraft, validateProse } from '../client/filings/drafts.js';
import { draftWithoutQuestions, findSavedDraft, submitDraft } from '../client/filings/push.js';
import { openRequestJournal } from '../client/rpc/request-journal.js';
import { toFilingJson } from '../domain/filing/state.js';
import { TICKET_TYPES, type TicketType } from '../domain/ticket/ticket.js';
import { REPEAT_FIELDS } from './repeated-calls.js';
import { type RegisterTool, waitSecondsSchema } from './tool.js';

const STILL_DRAFTING_RESULT = {
  status: 'drafting',
  next: 'Call push again with the same arguments to wait for the result.',
};

/** How long a repeated push returns the tickets that it has filed. */
const REPEAT_PERIOD_MS = 60 * 60_000;

async function draftAndFile(
  context: ClientContext,
  drafter: Drafter,
  prose: string,
  type: TicketType | null,
  dry_run: boolean,
  paths: string[],
): Promise<object> {
  const files = await readAttachmentFiles(context, paths, { directory: context.workspace.root, chosenBy: 'agent' });
  await drafter.prepare();
  const { tracker } = drafter;
  const draft = findSavedDraft(context, tracker, prose) ?? createDraft({ tracker, type, prose });
  await drafter.attach(setDraftAttachments(context, draft, files, dry_run));
  const tickets = await draftWithoutQuestions(context, drafter, draft, {
    type,
    shouldSave: !dry_run,
    onActivity: () => {},
  });
  const lookalikes = draft.submitted ? [] : drafter.getDuplicateWarnings(tickets);
  return {
    ...(dry_run ? { dry_run, tracker, tickets } : toFilingJson(await submitDraft(context, draft, tickets))),
    lookalikes,
  };
}

/** Returns a shutdown function that stops the running drafting sessions and records their cost. */
export function registerPushTool(registerTool: RegisterTool, { workspace }: ClientContext): () => Promise<unknown> {
  const journal = openRequestJournal(join(workspace.home, 'requests', 'push'), REPEAT_PERIOD_MS);
  const activeDrafters = new Set<Drafter>();
  const closeDrafter = async (drafter: Drafter): Promise<unknown> => activeDrafters.delete(drafter) && drafter.close();
  /** Pushes by their arguments. Drafting can outlast one call, so an entry is kept until a call returns its result. */
  const pushes = new Map<string, Promise<object>>();

  registerTool('push', {
    description:
      'Turns prose into tickets and files them. It asks no questions, so first settle with the user: the problem, checkable ' +
      'acceptance criteria, where to look, and what is out of scope. If it is still drafting, or fails, repeat the call word ' +
      'for word: nothing is filed twice.',
    input: {
      prose: z.string(),
      type: z.enum(TICKET_TYPES).optional(),
      attachments: z
        .array(z.string())
        .default([])
        .describe('Paths of images, or of other files in the repository that are neither hidden nor ignored'),
      dry_run: z.boolean().default(false).describe('Only show the draft'),
      wait_seconds: waitSecondsSchema,
    },
    async run({ prose: text, type = null, attachments, dry_run, wait_seconds: deadline }, { signal, ...context }) {
      const prose = validateProse(text);
      const key = JSON.stringify([prose, type, dry_run, ...attachments]);
      const startPush = (): Promise<object> => {
        const drafter = openDrafter(context, dry_run);
        activeDrafters.add(drafter);
        let isStoredResult = true;
        const runPush = (): Promise<object> => {
          isStoredResult = false;
          return draftAndFile(context, drafter, prose, type, dry_run, attachments);
        };
        // Until the tickets exist, the saved draft prevents duplicates.
        const selectRetention = (result: object): 'result' | 'nothing' =>
          'status' in result && result.status === 'filed' ? 'result' : 'nothing';
        const request = { key: `${workspace.dir} ${drafter.tracker} ${key}`, selectRetention };
        return (dry_run ? runPush() : journal.runOnce(request, runPush))
          .then((result) => (isStoredResult ? { ...result, ...REPEAT_FIELDS } : result))
          .finally(() => closeDrafter(drafter));
      };
      const result = pushes.get(key) ?? startPush();
      pushes.set(key, result);
      const timeout = sleep(Math.max(0, deadline - Date.now()), STILL_DRAFTING_RESULT, { signal });
      if ((await Promise.race([Promise.allSettled([result]), timeout])) === STILL_DRAFTING_RESULT)
        return STILL_DRAFTING_RESULT;
      pushes.delete(key);
      return result;
    },
  });
  return () => Promise.all([...activeDrafters].map(closeDrafter));
}
