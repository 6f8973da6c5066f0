import type { ClientContext } from '../../client/context.js';
import { toFailure } from '../../client/failure.js';
import { readAttachmentFiles, setDraftAttachments } from '../../client/filings/attachments.js';
import { type Drafter, openDrafter } from '../../client/filings/drafter.js';
import {
  createDraft,
  type Draft,
  formatDraftText,
  listSavedDrafts,
  readFilingStatus,
  validateProse,
} from '../../client/filings/drafts.js';
import { draftWithoutQuestions, findSavedDraft, saveDraftType, submitDraft } from '../../client/filings/push.js';
import { decodeUserText } from '../../config/user-file.js';
import { UserError } from '../../domain/errors.js';
import { type DraftTicket, MAX_PROSE_LENGTH } from '../../domain/filing/draft.js';
import { toFilingJson } from '../../domain/filing/state.js';
import { stripControlCharacters, toSingleLine } from '../../domain/text.js';
import type { TicketType } from '../../domain/ticket/ticket.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { EXIT_CODES, printProgress } from '../output.js';
import { formatFiling } from '../views/filing.js';
import { withSpinner } from '../views/spinner.js';
import { askProse, chooseSavedDraft, refineDraftInteractively } from './conversation.js';

interface PushFlags extends GlobalFlags {
  yes?: boolean;
  dryRun?: boolean;
  type?: TicketType;
  attach?: string[];
}

const DRAFT_SAVED_MESSAGE = 'The draft is kept, and `forman push` offers it again.';

const MAX_BYTES_PER_CHARACTER = 4;

/** Reads stdin, stopping once the text must exceed `MAX_PROSE_LENGTH`. */
async function readPipedText(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk]);
    // The input may be cut inside a character, and `validateProse` rejects it for its length.
    if (bytes.length > MAX_PROSE_LENGTH * MAX_BYTES_PER_CHARACTER) return bytes.toString();
  }
  return decodeUserText(bytes, 'Standard input', 'bad_input');
}

async function findDraft(
  flags: PushFlags,
  context: ClientContext,
  drafter: Drafter,
  prose: string | null,
  isInteractive: boolean,
): Promise<Draft> {
  const startDraft = (text: string): Draft =>
    createDraft({ tracker: drafter.tracker, type: flags.type ?? null, prose: text });
  const savedDrafts = listSavedDrafts(context, drafter.tracker);
  const matchingDraft = prose && findSavedDraft(context, drafter.tracker, prose);
  if (matchingDraft) {
    printProgress('Resuming the kept draft of this request.');
    return matchingDraft;
  }
  const unfiledDrafts = savedDrafts.filter((draft) => readFilingStatus(context, draft) !== 'filed');
  if (prose !== null) {
    if (unfiledDrafts.length > 0)
      printProgress(
        `There is also a kept draft, "${toSingleLine(unfiledDrafts[0]?.prose ?? '', 50)}". \`forman push\` with no text offers it.`,
      );
    return startDraft(prose);
  }
  if (isInteractive) return (await chooseSavedDraft(context, unfiledDrafts)) ?? startDraft(await askProse());
  // Empty piped text may be a script's mistake, so it files only a draft that the user has already confirmed.
  const mayResumeAny = flags.dryRun || process.stdin.isTTY;
  const resumedDraft = unfiledDrafts.find(({ submitted }) => submitted || mayResumeAny);
  if (resumedDraft) printProgress(`Resuming the kept draft "${toSingleLine(resumedDraft.prose, 50)}".`);
  else if (unfiledDrafts.length > 0)
    printProgress('To file a kept draft, repeat its text or run `forman push` in a terminal.');
  return resumedDraft ?? startDraft(validateProse(''));
}

async function draftNonInteractively(
  flags: PushFlags,
  context: ClientContext,
  drafter: Drafter,
  draft: Draft,
): Promise<DraftTicket[]> {
  const tickets = await withSpinner('Drafting', (onActivity) =>
    draftWithoutQuestions(context, drafter, draft, { type: flags.type ?? null, shouldSave: !flags.dryRun, onActivity }),
  );
  for (const warning of draft.submitted ? [] : drafter.getDuplicateWarnings(tickets)) printProgress(`! ${warning}`);
  return tickets;
}

async function fileDraft(
  flags: PushFlags,
  context: ClientContext,
  draft: Draft,
  tickets: DraftTicket[],
): Promise<void> {
  const filing = await submitDraft(context, draft, tickets);
  printResult(flags, toFilingJson(filing), () => [
    ...formatFiling(filing),
    ...(filing.status === 'filed' ? ['`forman pull` starts the next one that is ready.'] : []),
  ]);
  if (filing.status !== 'filed') process.exitCode = EXIT_CODES.halted;
}

export async function runPushCommand(flags: PushFlags, words: string[]): Promise<void> {
  const interruption = new AbortController();
  const context = await createCommandContext(flags);
  const isInteractive = Boolean(process.stdin.isTTY) && !flags.yes && !flags.dryRun;
  const files = await readAttachmentFiles(context, flags.attach ?? [], { directory: process.cwd(), chosenBy: 'user' });
  const inputText =
    words.length > 0 && String(words) !== '-'
      ? words.join(' ')
      : process.stdin.isTTY
        ? null
        : (await readPipedText()) || null;
  const prose = inputText === null ? null : validateProse(inputText);

  const drafter = openDrafter(context, flags.dryRun ?? false);
  let draft: Draft | undefined;
  const isDraftSaved = (): boolean => listSavedDrafts(context, drafter.tracker).some(({ key }) => key === draft?.key);
  const interrupted = new Promise<'interrupted'>((resolve) =>
    process.on('SIGINT', () => {
      resolve('interrupted');
      interruption.abort();
    }),
  );

  async function draftAndFile(): Promise<void> {
    for (const problem of await drafter.prepare()) printProgress(problem);
    draft = await findDraft(flags, context, drafter, prose, isInteractive);
    const attachedFiles = setDraftAttachments(context, draft, files, flags.dryRun ?? false);
    await drafter.attach(attachedFiles);
    const attachments = attachedFiles.map(({ name }) => name);
    if (attachments.length > 0) printProgress(`Attachments: ${attachments.join(', ')}`);
    if (isInteractive && flags.type) saveDraftType(context, draft, flags.type);
    const tickets = await (isInteractive
      ? refineDraftInteractively(context, drafter, draft)
      : draftNonInteractively(flags, context, drafter, draft));
    if (!tickets)
      return printResult(flags, { tickets: [], tracker: drafter.tracker }, () => [
        `Nothing was filed. ${DRAFT_SAVED_MESSAGE}`,
      ]);
    if (!flags.dryRun) return fileDraft(flags, { ...context, signal: interruption.signal }, draft, tickets);
    printResult(
      flags,
      { dry_run: true, tracker: drafter.tracker, tickets, ...(attachments.length > 0 && { attachments }) },
      () => [
        stripControlCharacters(formatDraftText(tickets)),
        `A dry run: nothing was filed in the ${drafter.tracker} tracker.`,
      ],
    );
  }
  try {
    if ((await Promise.race([draftAndFile(), interrupted])) !== 'interrupted') return;
    process.exitCode = EXIT_CODES.interrupted;
    printProgress(isDraftSaved() ? `\n${DRAFT_SAVED_MESSAGE}` : '');
  } catch (error) {
    const failure = toFailure(error);
    throw new UserError(failure.code, isDraftSaved() ? `${failure.error}\n${DRAFT_SAVED_MESSAGE}` : failure.error);
  } finally {
    await drafter.close();
  }
}
