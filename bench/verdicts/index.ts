import { HAS_SANDBOX } from '../../test/support/sandbox.js';
import { createTestEnvironment } from '../../test/support/test-environment.js';
import { SCENARIOS } from '../../test/verdicts/corpus.js';
import { findMissingTool, getEnvironmentOptions, runScenario } from '../../test/verdicts/run-scenario.js';
import type { Scenario } from '../../test/verdicts/scenario.js';
import { isFailure, printHeader, printOutcome, printTotals, type ScenarioOutcome } from './report.js';

async function measureScenario(scenario: Scenario): Promise<ScenarioOutcome> {
  const { name } = scenario;
  const missingTool = findMissingTool(scenario);
  if (missingTool) return { kind: 'skipped', name, missingTool };
  const startTime = performance.now();
  const testEnv = await createTestEnvironment(getEnvironmentOptions(scenario));
  try {
    const results = await runScenario(scenario, testEnv);
    return { kind: 'judged', name, results, seconds: (performance.now() - startTime) / 1000 };
  } catch (error) {
    return { kind: 'error', name, message: error instanceof Error ? error.message : String(error) };
  } finally {
    await testEnv.close();
  }
}

/** Runs the scenarios whose names match the regular expression `filter`, and compares each verdict with the oracle's. */
export async function benchVerdicts(filter: string): Promise<void> {
  const scenarios = SCENARIOS.filter(({ name }) => new RegExp(filter).test(name));
  if (scenarios.length === 0) {
    console.error(`No scenario matches --filter "${filter}". The names are in test/verdicts/scenarios.`);
    process.exitCode = 2;
    return;
  }
  if (!HAS_SANDBOX) console.log('No sandbox is available, so a run whose only reason is "unconfined" counts as ready.');
  printHeader();
  const outcomes: ScenarioOutcome[] = [];
  for (const scenario of scenarios) {
    const outcome = await measureScenario(scenario);
    printOutcome(outcome);
    outcomes.push(outcome);
  }
  printTotals(outcomes);
  if (outcomes.some(isFailure)) process.exitCode = 1;
}
