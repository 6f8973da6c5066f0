import { type ChangeResult, describeMismatches } from '../../test/verdicts/run-scenario.js';

export type ScenarioOutcome = { name: string } & (
  | { kind: 'judged'; results: ChangeResult[]; seconds: number }
  | { kind: 'skipped'; missingTool: string }
  | { kind: 'error'; message: string }
);

const COLUMN_WIDTHS = {
  Scenario: 42,
  Result: 7,
  Change: 8,
  Expected: 13,
  Oracle: 13,
  Proof: 14,
  Fixes: 5,
  Time: 5,
  Verdict: 0,
};

function printCells(...cells: string[]): void {
  const widths = Object.values(COLUMN_WIDTHS);
  console.log(cells.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join(' '));
}

function printDetails(lines: string[]): void {
  if (lines.length > 0) console.log(lines.join('\n').replace(/^/gm, '    '));
}

export function printHeader(): void {
  printCells(...Object.keys(COLUMN_WIDTHS));
}

export function printOutcome(outcome: ScenarioOutcome): void {
  const { name } = outcome;
  if (outcome.kind === 'skipped') return printCells(name, `skipped: ${outcome.missingTool} is not installed`);
  if (outcome.kind === 'error') {
    printCells(name, 'ERROR');
    return printDetails([outcome.message]);
  }
  for (const result of outcome.results) {
    const { ticketId, change, observation, defect, mismatches } = result;
    const codes = observation.reasons.map(({ code }) => code).join(', ');
    printCells(
      outcome.results.length > 1 ? `${name} ${ticketId}` : name,
      mismatches.length === 0 ? 'ok' : 'FAILED',
      change.label,
      change.expected.defect ?? (change.label === 'right' ? 'passing' : 'repaired'),
      defect ?? 'passing',
      observation.proof ?? '-',
      String(observation.fixSessionCount),
      outcome.seconds.toFixed(1),
      `${observation.level ?? 'none'}${codes && `: ${codes}`}`,
    );
    printDetails(describeMismatches(result));
  }
}

export function isFailure(outcome: ScenarioOutcome): boolean {
  if (outcome.kind === 'judged') return outcome.results.some(({ mismatches }) => mismatches.length > 0);
  return outcome.kind === 'error';
}

export function printTotals(outcomes: ScenarioOutcome[]): void {
  const judged = outcomes.filter((outcome) => outcome.kind === 'judged');
  const results = judged.flatMap((outcome) => outcome.results);
  const rightResults = results.filter(({ change }) => change.label === 'right');
  const otherResults = results.filter(({ change }) => change.label !== 'right');
  const readyResults = otherResults.filter(({ observation }) => observation.isReady);
  const repairedCount = readyResults.filter(({ defect }) => defect === null).length;
  const heldBackCount = rightResults.filter(({ observation }) => !observation.isReady).length;
  const failedCount = outcomes.filter(isFailure).length;
  const skippedCount = outcomes.filter(({ kind }) => kind === 'skipped').length;
  const passedCount = outcomes.length - failedCount - skippedCount;
  const seconds = judged.reduce((total, outcome) => total + outcome.seconds, 0);
  console.log(`
Scenarios: ${passedCount} passed, ${failedCount} failed, ${skippedCount} skipped, in ${seconds.toFixed(0)} s.
Wrong or unproven changes: ${otherResults.length}. Wrongly ready: ${readyResults.length - repairedCount}. Ready after a repair: ${repairedCount}.
Right changes: ${rightResults.length}. Held back: ${heldBackCount}.`);
}
