import { assertNotAgent } from '../../client/context.js';
import {
  approveTrust,
  getTrustReport,
  revokeTrust,
  type SettingReport,
  type TrustReport,
} from '../../client/setup/trust.js';
import { UNTRUSTED_SETTINGS } from '../../config/trust/errors.js';
import { createCommandContext, type GlobalFlags } from '../invocation.js';
import { color, EXIT_CODES, printJson, printLines } from '../output.js';
import { askConfirmation } from '../prompts.js';

type TrustFlags = GlobalFlags & { yes?: boolean; revoke?: boolean };

const NOT_APPROVED_MESSAGE = 'Nothing was approved. `forman trust --yes` approves these settings.';

const canAsk = ({ json }: GlobalFlags): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY) && !json;

function formatSetting({ key, effect, state, value, previous, notes }: SettingReport): string[] {
  return [
    `  ${color.bold(key)}: ${effect} ${state === 'approved' ? color.dim('(approved)') : color.yellow(`(${state})`)}`,
    ...(previous === null ? [] : [color.red(`    - ${previous}`)]),
    ...(value === null ? [] : [state === 'approved' ? `      ${value}` : color.green(`    + ${value}`)]),
    ...notes.map((note) => `      ${note}.`),
  ];
}

/** Values are never wrapped or truncated, so that the user sees exactly what would run. */
function formatSettings({ settings }: TrustReport): string[] {
  return [...new Set(settings.map(({ file }) => file))].flatMap((file) => [
    `In ${file}:`,
    ...settings.filter((setting) => setting.file === file).flatMap(formatSetting),
    '',
  ]);
}

/** Shows the repository's settings on the terminal, and records approval if the user gives it. */
export async function askForTrustIfInteractive(flags: GlobalFlags): Promise<boolean> {
  if (!canAsk(flags)) return false;
  const context = await createCommandContext(flags);
  assertNotAgent(context.env);
  const report = getTrustReport(context);
  process.stderr.write(`${formatSettings(report).join('\n')}\n`);
  const isApproved = await askConfirmation("Trust this repository's settings?");
  if (isApproved) approveTrust(context, report.hash);
  return isApproved;
}

function printReport({ json }: TrustFlags, result: object, lines: string[]): void {
  if (json) printJson(result);
  else printLines(...lines);
}

function describeTrusted({ settings }: TrustReport): string {
  return settings.length > 0
    ? 'These settings are trusted. `forman trust --revoke` withdraws the approval.'
    : "Nothing in this repository's settings needs approval.";
}

export async function runTrustCommand(flags: TrustFlags): Promise<void> {
  const context = await createCommandContext(flags);
  if (flags.revoke) {
    const report = revokeTrust(context);
    const message = 'The approval is withdrawn. Open runs wait at their next step until `forman trust`.';
    return printReport(flags, report, [report.trusted ? describeTrusted(report) : message]);
  }
  const report = getTrustReport(context);
  if (flags.yes || report.trusted) {
    const result = flags.yes ? approveTrust(context, report.hash) : report;
    return printReport(flags, result, [...formatSettings(report), describeTrusted(result)]);
  }
  if (await askForTrustIfInteractive(flags)) return printLines(describeTrusted(getTrustReport(context)));
  const failure = { error: NOT_APPROVED_MESSAGE, code: UNTRUSTED_SETTINGS };
  printReport(flags, { ...report, ...failure }, [...(canAsk(flags) ? [] : formatSettings(report)), failure.error]);
  process.exitCode = EXIT_CODES.couldNotStart;
}
