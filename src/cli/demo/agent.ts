import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { getTicketScript } from './backlog.js';

// The demo's command agent. It follows a script and calls no model, but it edits files and runs tests.

interface Request {
  role: string;
  attempt: number;
  ticket: { id: string; title: string } | null;
  subtask: { goal: string } | null;
}

const request = (await json(process.stdin)) as Request;
const { tasks, stepMs, findings = [], unconfirmedCriterion } = getTicketScript(request.ticket);

/** Logs `description`, then sleeps for `stepMs` so that the user can follow the progress. */
async function reportStep(description: string): Promise<void> {
  console.log(description);
  await sleep(stepMs);
}

async function planTasks(): Promise<object> {
  await reportStep('Reading src/mean.js');
  await reportStep('Reading test/mean.test.js');
  return {
    subtasks: tasks.map(({ goal, depends_on, files }) => ({ goal, depends_on, files: Object.keys(files) })),
  };
}

async function buildTask({ subtask, attempt }: Request): Promise<object> {
  const task = tasks.length === 1 ? tasks[0] : tasks.find(({ goal }) => goal === subtask?.goal);
  if (!task) return { status: 'failed', summary: "The demo's script has no such step." };
  await reportStep('Reading the brief');
  if (task.blocker && attempt === 1) return { status: 'blocked', blocked_reason: task.blocker };
  for (const [path, text] of Object.entries(task.files)) {
    await reportStep(`Writing ${path}`);
    writeFileSync(path, text);
  }
  await reportStep('Running node --test');
  execFileSync(process.execPath, ['--test']);
  return { status: 'done', summary: `Wrote ${Object.keys(task.files).join(', ')}. The tests pass.` };
}

/** A script cannot act on feedback, so it commits a note that it has received it. */
async function recordFeedback({ ticket, subtask }: Request): Promise<object> {
  const path = `notes/${ticket?.id}-feedback.md`;
  await reportStep(`Writing ${path}`);
  mkdirSync('notes', { recursive: true });
  appendFileSync(path, `- ${subtask?.goal}\n`);
  return { status: 'done', summary: `The demo's scripted agent only records feedback, in ${path}.` };
}

async function reviewChanges(): Promise<object> {
  await reportStep('Reading the diff');
  const criteria = tasks.map(({ goal, files }) => {
    const paths = Object.keys(files);
    return { criterion: goal, met: paths.every((path) => existsSync(path)), evidence: paths.join(', ') };
  });
  const verdict = criteria.every(({ met }) => met) ? 'approve' : 'changes';
  const unconfirmedCriteria = unconfirmedCriterion
    ? [{ criterion: unconfirmedCriterion, met: null, evidence: 'No test covers it.' }]
    : [];
  return {
    verdict,
    summary: "The demo's scripted review only looks for each file and its test.",
    criteria: [...criteria, ...unconfirmedCriteria],
    findings: findings.map((finding) => ({ ...finding, severity: 'minor' })),
  };
}

async function draftTickets(): Promise<object> {
  await reportStep('Reading README.md');
  const reply =
    "The demo's assistant follows a script, and always proposes this. `--agent claude` gives you a real one.";
  return { reply, tickets: [{ title: 'Write down what tally is for', description: 'One paragraph.', type: 'quick' }] };
}

const ROLE_HANDLERS: Record<string, (request: Request) => Promise<object>> = {
  plan: planTasks,
  fix: recordFeedback,
  review: reviewChanges,
  draft: draftTickets,
};
console.log(JSON.stringify(await (ROLE_HANDLERS[request.role] ?? buildTask)(request)));
