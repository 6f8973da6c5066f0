import * as files from '../../client/plans/plan-files.js';
import { type PlanDetail, readPlanDetail, readPlanViews, withPlanUsage } from '../../client/plans/plan-view.js';
import { describeValidationError } from '../../domain/plan/plan.js';
import { formatCount, stripControlCharacters } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags, printResult } from '../invocation.js';
import { EXIT_CODES } from '../output.js';
import { formatPlan, formatPlanListing } from '../views/plan.js';

export function formatValidation({ slug, valid, milestones, tickets, faults }: files.PlanValidation): string[] {
  if (valid) return [`${slug} is valid: ${formatCount(milestones, 'milestone')}, ${formatCount(tickets, 'ticket')}.`];
  return [
    ...faults.map((error) => stripControlCharacters(describeValidationError(error))),
    `${slug} has ${formatCount(faults.length, 'error')}.`,
  ];
}

export async function runValidateCommand(flags: GlobalFlags, slug: string | undefined): Promise<void> {
  const result = files.validatePlanFiles(await createCommandContext(flags), slug);
  printResult(flags, result, formatValidation);
  if (!result.valid) process.exitCode = EXIT_CODES.couldNotStart;
}

export async function showPlan(flags: GlobalFlags, slug: string | undefined): Promise<void> {
  const context = await createCommandContext(flags);
  const formatDetail = (detail: PlanDetail): string[] => formatPlan(detail, detail.usage);
  if (slug !== undefined) return printResult(flags, readPlanDetail(context, slug), formatDetail);
  printResult(flags, { plans: readPlanViews(context) }, ({ plans }) => {
    if (plans.length === 0) return ['There are no plans. `forman plan new` or `forman plan import` makes one.'];
    return plans.length === 1
      ? plans.flatMap((view) => formatDetail(withPlanUsage(context, view)))
      : plans.flatMap(formatPlanListing);
  });
}

export async function runArchiveCommand(
  flags: GlobalFlags & { force?: boolean },
  slug: string | undefined,
): Promise<void> {
  const result = files.archivePlan(await createCommandContext(flags), slug, flags.force ?? false);
  printResult(flags, result, ({ dir }) => [`${result.slug} is archived in ${dir}/.`]);
}
