import { expect } from '@jest/globals';
import { testWithTool } from '../../support/required-tools.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { getScenario } from '../../verdicts/corpus.js';
import {
  describeMismatches,
  findMissingTool,
  getEnvironmentOptions,
  runScenario,
} from '../../verdicts/run-scenario.js';

/** A scenario installs packages and runs its checks several times, once more for the oracle. */
const SCENARIO_TIMEOUT_MS = 300_000;

/** Defines one test for each entry of `titles`, whose keys are names of scenarios in the verdict corpus. */
export function defineScenarioTests(titles: Record<string, string>): void {
  for (const [name, title] of Object.entries(titles)) {
    const scenario = getScenario(name);
    const missingTool = findMissingTool(scenario);
    testWithTool(missingTool ?? '', missingTool === undefined)(
      title,
      async () => {
        const results = await runScenario(scenario, await useTestEnvironment(getEnvironmentOptions(scenario)));

        expect(results.flatMap(describeMismatches)).toEqual([]);
      },
      SCENARIO_TIMEOUT_MS,
    );
  }
}
