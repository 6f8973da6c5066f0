import type { ClientContext } from '../../client/context.js';
import { toFailure } from '../../client/failure.js';
import type { Drafter } from '../../client/filings/drafter.js';
import {
  type Draft,
  discardDraft,
  formatDraftText,
  getDraftTextPath,
  readFilingStatus,
  readSavedDraftText,
  saveDraft,
  validateProse,
} from '../../client/filings/drafts.js';
import { parseAndValidateDraft } from '../../client/filings/push.js';
import type { DraftTicket } from '../../domain/filing/draft.js';
import { formatCount, formatList, toSingleLine } from '../../domain/text.js';
import { formatTime, printProgress } from '../output.js';
import { withSpinner } from '../views/spinner.js';
import { openInEditor, readMessage } from './terminal.js';

/** The number of question rounds after which the agent must produce a draft. */
const MAX_ROUNDS = 5;

const CREATE_PATTERN = /^(c|create|y|yes)$/i;

/** True for an unavailable choice, a single stray character or a bare "no". These must not trigger a paid redraft. */
function isInvalidChoice(reply: string, canCreate: boolean): boolean {
  return CREATE_PATTERN.test(reply) ? !canCreate : /^(?![eq]$)([!-~]|no)$/i.test(reply);
}

async function askUntilAnswered(question: string): Promise<string | null> {
  printProgress(question);
  for (;;) {
    const message = await readMessage();
    if (message !== '') return message;
  }
}

/** Prompts for each saved draft in order. Returns the one to resume, or null to start a new one. */
export async function chooseSavedDraft(context: ClientContext, savedDrafts: Draft[]): Promise<Draft | null> {
  for (const draft of savedDrafts) {
    printProgress(`There is a kept draft from ${formatTime(draft.savedAt)}: "${toSingleLine(draft.prose, 70)}"`);
    printProgress('[r]esume it, [d]iscard it, or start a [n]ew one? Enter resumes.');
    const choice = (await readMessage())?.toLowerCase() ?? 'n';
    if (/^(r|resume|y|yes|c|continue|)$/.test(choice)) return draft;
    if (!/^(d|discard)$/.test(choice)) break;
    if (readFilingStatus(context, draft) === 'filing')
      printProgress('It cannot be discarded: it is being filed, and waits only for the tracker.');
    else discardDraft(context, draft);
  }
  return null;
}

export async function askProse(): Promise<string> {
  return validateProse((await askUntilAnswered('What do you want to achieve? One line is enough.')) ?? '');
}

/** Relays the agent's questions until it produces a draft. Returns false if the user ends the input. */
async function runDraftingRounds(context: ClientContext, drafter: Drafter, draft: Draft): Promise<boolean> {
  for (;;) {
    const lastTurn = draft.turns.at(-1);
    if (lastTurn?.from === 'agent') {
      const reply = await askUntilAnswered(`\n${lastTurn.text}\n`);
      if (reply === null) return false;
      draft.turns.push({ from: 'developer', text: validateProse(reply) });
    }
    saveDraft(context, draft);
    const mayAsk = draft.turns.filter(({ from }) => from === 'agent').length < MAX_ROUNDS;
    const current = readSavedDraftText(context, draft);
    const { questions, tickets } = await withSpinner(current ? 'Redrafting' : 'Reading the repository', (onActivity) =>
      drafter.draftTickets(draft, current, { mayAsk, onActivity }),
    );
    if (tickets.length > 0) {
      saveDraft(context, draft, formatDraftText(tickets));
      return true;
    }
    draft.turns.push({ from: 'agent', text: formatList(questions) });
    saveDraft(context, draft);
  }
}

/** Loops over edits and feedback. Returns the tickets that the user confirms, or null if the user quits. */
export async function refineDraftInteractively(
  context: ClientContext,
  drafter: Drafter,
  draft: Draft,
): Promise<DraftTicket[] | null> {
  if (readSavedDraftText(context, draft) === null && !(await runDraftingRounds(context, drafter, draft))) return null;
  for (;;) {
    const text = readSavedDraftText(context, draft) ?? '';
    const parsed = await parseAndValidateDraft(drafter, text);
    printProgress(`\n${text}`);
    for (const warning of 'tickets' in parsed
      ? drafter.getDuplicateWarnings(parsed.tickets)
      : [`This cannot be filed as it is. ${parsed.error}`])
      printProgress(`! ${warning}`);
    const createChoice =
      'tickets' in parsed
        ? `[c]reate ${formatCount(parsed.tickets.length, 'ticket')} in the ${drafter.tracker} tracker, `
        : '';
    const question = `${createChoice}[e]dit, [q]uit, or type feedback to redraft:`;
    let reply = await askUntilAnswered(question);
    while (reply !== null && isInvalidChoice(reply, 'tickets' in parsed))
      reply = await askUntilAnswered(`"${reply}" is not a choice here.\n${question}`);

    if (reply === null || /^(q|quit)$/i.test(reply)) return null;
    if (CREATE_PATTERN.test(reply) && 'tickets' in parsed) return parsed.tickets;
    if (/^(e|edit)$/i.test(reply)) {
      if (!openInEditor(getDraftTextPath(context, draft)))
        printProgress('The editor exited with an error. Set EDITOR to one that works.');
      // Restore the text if the editor emptied the file, which is not a request to discard the draft.
      if (!readSavedDraftText(context, draft)?.trim()) saveDraft(context, draft, text);
    } else {
      try {
        draft.turns.push({ from: 'developer', text: validateProse(reply) });
        if (!(await runDraftingRounds(context, drafter, draft))) return null;
      } catch (error) {
        printProgress(`! ${toFailure(error).error} The draft is unchanged.`);
      }
    }
  }
}
