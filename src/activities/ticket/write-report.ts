import { join } from 'node:path';
import { readConventions, readHistory } from '../../adapters/git/conventions.js';
import type { Git } from '../../adapters/git/git.js';
import { writeDurably } from '../../adapters/storage/backup/durable-files.js';
import { withMemberCosts } from '../../adapters/storage/member-runs.js';
import { getRunDirectory } from '../../adapters/storage/runs.js';
import { NO_CONVENTION } from '../../domain/commit/convention.js';
import { renderReviewReportPage } from '../../domain/review-report/html.js';
import { renderPullRequestBody } from '../../domain/review-report/markdown.js';
import { buildReviewReport, type ReviewReport } from '../../domain/review-report/report.js';
import { selectTemplate } from '../../domain/review-report/template/select-template.js';
import { collectVerifiedFacts } from '../../domain/review-report/template/verified-facts.js';
import { buildPullRequestTitle } from '../../domain/review-report/title.js';
import { describesPublishedCommit, getPullRequest } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { redactJson } from '../../domain/secrets.js';
import { assessRun } from '../../domain/verification/verdict.js';
import type { ActivityContext } from '../runtime/activity-context.js';

/** The review report, and the pull request that presents it. */
export interface RenderedReport {
  report: ReviewReport;
  title: string;
  body: string;
  draft: boolean;
}

/** Reads the branch's commits only if the title or the template depends on them. */
async function readBranchConventions(git: Git, { base, inspection }: Run) {
  const conventions = base && (await readConventions(git, base.commit));
  const { commit: convention = NO_CONVENTION, templates = [] } = conventions ?? {};
  const needsCommits = inspection && (convention.prefix || convention.hasSignOff);
  const commits = needsCommits ? await readHistory(git, [`${inspection.base}..${inspection.commit}`]) : [];
  return { convention, templates, commits };
}

export async function renderReport({ worker, git, redact }: ActivityContext, run: Run): Promise<RenderedReport> {
  const redactedRun = redactJson(withMemberCosts(worker.workspace, run), redact);
  const report = buildReviewReport(redactedRun, new Date().toISOString());
  const { convention, templates, commits } = await readBranchConventions(git, run);
  const { title, type } = buildPullRequestTitle(redactedRun, convention, commits);
  const isSignedOff = commits.length > 0 && commits.every(({ hasSignOff }) => hasSignOff);
  const facts = collectVerifiedFacts(run, { isSignedOff });
  return {
    report,
    title,
    body: renderPullRequestBody(report, selectTemplate(templates, type), { type, facts }),
    draft: assessRun(run).level === 'draft',
  };
}

export function writeReportFiles(
  { worker }: ActivityContext,
  ticket: string,
  { report, title, body }: RenderedReport,
  pullRequestUrl: string | null,
): void {
  try {
    const directory = getRunDirectory(worker.workspace, ticket);
    writeDurably(worker.workspace, join(directory, 'pull-request.md'), `# ${title}\n\n${body}`);
    writeDurably(worker.workspace, join(directory, 'packet.html'), renderReviewReportPage(report, pullRequestUrl));
  } catch (error) {
    worker.warn(error);
  }
}

/** Serializes the writers of a run's report, so that an update cannot overwrite a later publication. */
export function withReportLock<T>({ worker }: ActivityContext, ticket: string, action: () => Promise<T>): Promise<T> {
  return worker.runExclusive(`report ${ticket}`, action);
}

/** Rewrites the report of the published commit from the run's current state. */
export function updateReport(context: ActivityContext, ticket: string): Promise<void> {
  const { worker, git, config } = context;
  return withReportLock(context, ticket, async () => {
    const run = worker.openRuns.get(ticket);
    if (!run || !describesPublishedCommit(run) || run.activeStep?.kind === 'publish') return;
    const rendered = await renderReport(context, run);
    const pullRequest = getPullRequest(run);
    writeReportFiles(context, ticket, rendered, pullRequest?.url ?? null);
    if (!pullRequest) return;
    const { codeHost } = await worker.getCodeHostAccess(git, config);
    await codeHost?.updatePullRequest(pullRequest.number, { body: rendered.body, draft: rendered.draft });
  });
}
