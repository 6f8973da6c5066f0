import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toAdf } from '../src/adapters/tracker/jira/adf/to-adf.js';
import { createJiraTracker } from '../src/adapters/tracker/jira/index.js';
import { startFakeJira } from '../test/support/fake-jira/server.js';
import { printRow } from './harness.js';

const ISSUE_COUNT = 2000;
const DESCRIPTION = `${'Limit **each** key to `100` requests. '.repeat(10)}\n\n## Done when\n\n- one\n- two\n- three`;

/** The fake Jira runs in this process, so its CPU time is included in the measurement. */
export async function benchJiraListing(): Promise<void> {
  const fake = await startFakeJira();
  const dir = mkdtempSync(join(tmpdir(), 'forman-jira-'));
  const description = toAdf(DESCRIPTION);
  for (let issueIndex = 0; issueIndex < ISSUE_COUNT; issueIndex++) {
    const issue = fake.addIssue({ description });
    for (let commentIndex = 0; commentIndex < 3; commentIndex++)
      fake.addComment(issue.key, 'Mind the cache, which is shared.');
    if (issueIndex % 10 === 9) fake.addBlockingLink(fake.getIssue(`ACME-${issueIndex}`), issue);
  }
  const { email, apiToken } = fake.accounts;
  const tracker = createJiraTracker({
    ...fake.settings,
    ...{ apiUrl: fake.url, email, apiToken, dir, configDir: dir, pollSeconds: 60 },
    ...{ newIssueType: 'Task', comments: true, moves: true, label: 'forman', ownerLabel: 'forman-owner' },
  });
  try {
    printRow('Jira listing', 'issues', 'requests', 'ms');
    for (const name of ['uncached', 'cached']) {
      const startTime = performance.now();
      const { tickets } = await tracker.listBacklog();
      printRow(
        name,
        ...[tickets.length, fake.requests.splice(0).length, Math.round(performance.now() - startTime)].map(String),
      );
    }
  } finally {
    await fake.stop();
    rmSync(dir, { recursive: true });
  }
}
