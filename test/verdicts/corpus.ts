import type { Scenario } from './scenario.js';
import { BLAME_SCENARIOS } from './scenarios/blame.js';
import { CLEAN_TREE_SCENARIOS } from './scenarios/clean-tree.js';
import { CURRENT_BASE_SCENARIOS } from './scenarios/current-base.js';
import { DETECTION_SCENARIOS } from './scenarios/detection.js';
import { ISOLATION_SCENARIOS } from './scenarios/isolation.js';
import { REGRESSION_PROOF_SCENARIOS } from './scenarios/regression-proof.js';
import { VERDICT_SCENARIOS } from './scenarios/verdict.js';

export const SCENARIOS: Scenario[] = [
  ...CLEAN_TREE_SCENARIOS,
  ...CURRENT_BASE_SCENARIOS,
  ...ISOLATION_SCENARIOS,
  ...BLAME_SCENARIOS,
  ...REGRESSION_PROOF_SCENARIOS,
  ...DETECTION_SCENARIOS,
  ...VERDICT_SCENARIOS,
];

export function getScenario(name: string): Scenario {
  const scenario = SCENARIOS.find((candidate) => candidate.name === name);
  if (!scenario) throw new Error(`The corpus has no scenario named "${name}".`);
  return scenario;
}
