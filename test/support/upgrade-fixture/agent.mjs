import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// The command agent of the upgrade fixture, before and after the upgrade. Its argument is the fixture's directory.
// It logs each session to sessions.log. `scenario.json` exists only during the recording, and overrides answers.

const directory = process.argv[2];
const { role, ticket, subtask } = JSON.parse(readFileSync(0, 'utf8'));
const session = `${role} ${subtask?.id ?? ticket?.id ?? ''}`.trim();
const logEvent = (event) => appendFileSync(join(directory, 'sessions.log'), `${event} ${session}\n`);
const scenarioFile = join(directory, 'scenario.json');
const override = existsSync(scenarioFile) ? JSON.parse(readFileSync(scenarioFile, 'utf8'))[session] : undefined;

function createDefaultAnswer() {
  if (role === 'plan') return { subtasks: [{ goal: 'a', files: [`${ticket.id}.01.txt`] }] };
  if (role === 'review') return { verdict: 'approve' };
  if (role === 'draft') return { tickets: [{ title: 'Filed ticket', type: 'quick' }] };
  writeFileSync(`${subtask.id}.txt`, `${subtask.id}\n`);
  return { status: 'done', summary: `Log of ${subtask.id}.` };
}

logEvent('started');
if (override?.waitForFile) {
  if (subtask) writeFileSync(`${subtask.id}.partial.txt`, 'partial\n');
  while (!existsSync(join(directory, override.waitForFile))) await sleep(20);
}
const answer = override?.answer ?? createDefaultAnswer();
logEvent(answer.status ?? 'done');
console.log(JSON.stringify({ ...answer, cost_usd: 0.25 }));
