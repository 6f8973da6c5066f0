import { type Prompter, setUpJira } from '../../client/setup/jira-setup.js';
import { diagnoseJira, signInToJira, signOutOfJira } from '../../client/setup/jira-sign-in.js';
import { toSingleLine } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { printProgress } from '../output.js';
import { askChoice, askSecret, askText } from '../prompts.js';
import { formatOverriddenWarning } from '../views/credentials.js';
import { printDiagnoses } from './doctor.js';

const TERMINAL_PROMPTER: Prompter = { ask: askText, askSecret, choose: askChoice };

export async function runJiraLoginCommand(
  flags: GlobalFlags & { open: boolean; port: number; paste?: boolean },
): Promise<void> {
  async function showConsentUrl(url: string): Promise<void> {
    printProgress(`Approve forman's access at:\n${url}`);
    // A failure to launch the browser is ignored, because the URL is already printed.
    if (flags.open && !flags.paste && process.stdout.isTTY) await (await import('open')).default(url).catch(() => {});
  }
  const askRedirectUrl = (): Promise<string> =>
    askText('The address that the browser landed on, even if that page did not load');
  const consent = { port: flags.port, show: showConsentUrl, ...(flags.paste && { paste: askRedirectUrl }) };
  const signedIn = await signInToJira(await createCommandContext(flags), consent, TERMINAL_PROMPTER);
  printResult(flags, signedIn, ({ site, user, outranked }) => [
    toSingleLine(`Signed in to ${site} as ${user}.`),
    outranked
      ? 'JIRA_API_TOKEN is set, and is used instead until you unset it.'
      : 'Next: `forman init --tracker jira` sets the filter, if there is none yet.',
  ]);
}

export async function showJiraStatus(flags: GlobalFlags): Promise<void> {
  printDiagnoses(flags, await diagnoseJira(await createCommandContext(flags)));
}

export async function runJiraLogoutCommand(flags: GlobalFlags): Promise<void> {
  printResult(flags, await signOutOfJira(await createCommandContext(flags)), ({ sites, token }) => [
    sites.length > 0 ? `Signed out of ${sites.join(', ')}.` : 'There was no OAuth sign-in to delete.',
    ...(token ? ['JIRA_API_TOKEN is still set, and forman goes on using it.'] : []),
  ]);
}

export async function initJira(flags: GlobalFlags & { force?: boolean }): Promise<void> {
  const result = await setUpJira(await createCommandContext(flags), TERMINAL_PROMPTER, flags.force ?? false);
  printResult(flags, { saved: result.files.length > 0, ...result }, ({ site, user, files, outranked }) => [
    `Signed in to ${site} as ${user}.`,
    files.length > 0
      ? `Saved in ${files.join(' and ')}.`
      : 'Jira was already set up. `--force` replaces the API token.',
    ...(outranked ? [formatOverriddenWarning('JIRA_API_TOKEN')] : []),
  ]);
  if (!flags.json) printDiagnoses(flags, result.checks);
}
