import { createRun } from '../../../../src/domain/run/create.js';
import type { Run } from '../../../../src/domain/run/state.js';
import { createTask, type Task } from '../../../../src/domain/task/task.js';
import type { Inspection, Review } from '../../../../src/domain/verification/evidence.js';

export const NOW = '2030-01-01T10:00:00Z';
export const HEAD_COMMIT = '9f3c2ab'.padEnd(40, '0');
export const PREVIOUS_COMMIT = '41d07be'.padEnd(40, '0');

export function createDoneTask(id: string, goal: string, fields: Partial<Task> = {}): Task {
  return { ...createTask(id, 'build', { goal }), status: 'done', commit: HEAD_COMMIT, ...fields };
}

export function createCheckResult(command: string, fields = {}) {
  return { command, passed: true, commit: HEAD_COMMIT, ms: 14_000, output: '', failsOnBase: false, ...fields };
}

export function createInspection(fields: Partial<Inspection> = {}): Inspection {
  const files = [
    { path: 'test/export/csv.test.ts', added: 18, removed: 0 },
    { path: 'src/export/csv.ts', added: 21, removed: 4 },
  ];
  return {
    commit: HEAD_COMMIT,
    base: 'b'.repeat(40),
    files,
    fileCount: 2,
    checks: [createCheckResult('npm test')],
    weakened: [],
    ...fields,
  };
}

export function createReview(fields: Partial<Review> = {}): Review {
  return {
    commit: HEAD_COMMIT,
    verdict: 'approve',
    summary: 'Fields that hold a comma, a quote or a line break are now quoted on export.',
    findings: [],
    criteria: [
      { criterion: 'A name with a comma stays in one column', met: true, evidence: '`csv.test.ts` reads one back.' },
    ],
    testPlan: [],
    ...fields,
  };
}

export function createPassingRun(fields: Partial<Run> = {}): Run {
  const run = createRun({
    key: 'k',
    repo: 'shop',
    host: 'h',
    tracker: 'linear',
    pulledAt: '2030-01-01T09:00:00Z',
    ticket: {
      id: 'SHOP-42',
      key: 'SHOP-42',
      title: 'Quote fields in the CSV export of orders',
      description: '',
      url: 'https://tracker.example/SHOP-42',
      priority: 'medium',
      type: 'standard',
      labels: [],
    },
    policy: {
      concurrency: 2,
      review: true,
      rounds: 2,
      ticketUsd: 20,
      notes: 'off',
      questionSeconds: null,
      snapshotAfterSeconds: 60,
      searchable: false,
    },
  });
  const tasks = [createDoneTask('SHOP-42.01', 'Quote fields when writing CSV')];
  const readyAt = '2030-01-01T09:06:12Z';
  return {
    ...run,
    tasks,
    readyAt,
    costUsd: 0.84,
    inspection: createInspection(),
    reviews: [createReview()],
    approvedCommit: HEAD_COMMIT,
    ...fields,
  };
}

export function createFailingRun(): Run {
  const output = 'FAIL test/export/stream.test.ts\n  expected 50000 rows, got 49999';
  const freeStep = { cost: 'free', estimateUsd: null } as const;
  return createPassingRun({
    isDraft: true,
    approvedCommit: null,
    inspection: createInspection({
      fileCount: 240,
      checks: [
        createCheckResult('npm run lint'),
        createCheckResult('npm test', { passed: false, output, failsOnBase: true }),
      ],
      weakened: ['test/export/stream.test.ts lost 2 assertions'],
    }),
    reviews: [
      createReview({
        commit: PREVIOUS_COMMIT,
        findings: [{ severity: 'blocker', summary: 'Quotes are not doubled', file: null, line: null }],
      }),
      createReview({
        verdict: 'changes',
        findings: [
          { severity: 'major', summary: 'The last row is lost', file: 'src/export/csv.ts', line: 31 },
          { severity: 'minor', summary: '`esc` could have a clearer name', file: null, line: null },
        ],
        criteria: [
          { criterion: 'Every order is exported', met: false, evidence: 'The stream ends before its last flush.' },
          { criterion: 'Spreadsheets open the file', met: null, evidence: '' },
        ],
        testPlan: [
          {
            ...freeStep,
            step: 'Export the sample',
            command: 'npm run export',
            result: { passed: false, output: 'EPIPE' },
          },
          {
            ...freeStep,
            step: 'Parse it back',
            command: 'npm run parse',
            result: { passed: true, output: 'ok' },
          },
          { ...freeStep, step: 'Open it in a spreadsheet', command: null, result: null },
          { step: 'Export from staging', cost: 'paid', estimateUsd: 0.4, command: null, result: null },
          {
            step: 'Mail it to customers',
            cost: 'do-not-run',
            estimateUsd: null,
            command: 'npm run mail',
            result: null,
          },
        ],
      }),
    ],
    tasks: [
      createDoneTask('SHOP-42.01', 'Quote fields when writing CSV', { assumptions: ['Lines end in CRLF.'] }),
      createDoneTask('SHOP-42.02', 'Document the format', { commit: null, log: 'The guide already covers it.' }),
    ],
    answers: [
      { question: 'Add a byte order mark?', answer: 'No', byDeadline: true },
      { question: 'Keep the old endpoint?', answer: 'Yes', byDeadline: false },
    ],
    parents: [{ ticket: 'SHOP-40', branch: 'shop-40/stream-orders', commit: PREVIOUS_COMMIT, replacementBase: null }],
    mergeOrder: ['SHOP-39', 'SHOP-42', 'SHOP-44'],
  });
}
