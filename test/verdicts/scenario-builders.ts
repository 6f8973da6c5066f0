import { CHECK_FAILED, PASSES_ON_BASE, READY_WITH_PROOF } from './expectations.js';
import type { AgentAction, Change, Project, Scenario } from './scenario.js';

const title = 'Fix fractional cents in discounted prices';

/** Returns a bug fix that must be ready, with a regression proof and without a fix session. */
export function createRightChange(...build: AgentAction[]): Change {
  return { label: 'right', title, build, expected: READY_WITH_PROOF };
}

/** Returns a bug fix that fails a check in a fresh clone. */
export function createWrongChange(...build: AgentAction[]): Change {
  return { label: 'wrong', title, build, expected: CHECK_FAILED };
}

/** Returns a bug fix whose tests also pass without it. */
export function createUnprovenChange(...build: AgentAction[]): Change {
  return { label: 'unproven', title, build, expected: PASSES_ON_BASE };
}

/** Returns a scenario with one ticket. */
export function createScenario(
  name: string,
  project: Project,
  change: Change,
  options: Pick<Scenario, 'settings' | 'hasCodeHost' | 'run'> = {},
): Scenario {
  return { name, project, changes: [change], ...options };
}
