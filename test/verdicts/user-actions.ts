import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pushAsUser } from '../support/awaiting-review.js';
import { waitUntil } from '../support/wait.js';
import type { Files, Scenario, ScenarioContext } from './scenario.js';

type UserActions = NonNullable<Scenario['run']>;

const RECHECK_MARKER = 'rechecked';

/** A passing test that records its execution, which shows that forman ran the checks on the commit that adds it. */
const RECHECK_PROBE: Files = {
  'test/state-directory.test.js': `import { writeFileSync } from 'node:fs';
import { test } from 'node:test';

test('the state directory is writable', () => {
  writeFileSync(process.env.STATE_DIRECTORY + '/${RECHECK_MARKER}', '');
});
`,
};

/** Returns an action that pushes `files` to the base from another clone. */
export function createBasePush(files: Files): (context: ScenarioContext) => string {
  return ({ testEnv }) => pushAsUser(testEnv, 'main', files);
}

/** Returns actions that pull T-1, and then push `files` to `target` while the run waits for review. */
export function createPushAfterPublication(target: 'base' | 'branch', files: Files): UserActions {
  return async ({ testEnv }) => {
    await testEnv.expectExit(0, 'pull');
    pushAsUser(testEnv, target === 'base' ? 'main' : testEnv.readState().branch, files);
  };
}

/** Like `createPushAfterPublication`, for a node:test project and a push that leaves the verdict as it is. */
export function createHarmlessPush(target: 'base' | 'branch', files: Files): UserActions {
  return async (context) => {
    await createPushAfterPublication(target, { ...files, ...RECHECK_PROBE })(context);
    await waitUntil(() => existsSync(join(context.testEnv.outputDirectory, RECHECK_MARKER)));
  };
}

/** Returns actions that run each of `gitCommands` in the user's clone, and then pull. */
export function createPullWithGitConfiguration(...gitCommands: string[][]): UserActions {
  return ({ testEnv, pull }) => {
    for (const args of gitCommands) testEnv.git(...args);
    return pull();
  };
}

/** Pulls T-1, and publishes it as a draft if it halts at the round limit. */
export async function pullAndOpenDraft({ testEnv, pull }: ScenarioContext): Promise<void> {
  await pull();
  const decision = testEnv.readState().decisions.find(({ kind }) => kind === 'rounds');
  if (decision) await testEnv.expectExit(0, 'answer', decision.id, 'open as a draft', '--follow');
}

export async function pullInSequence({ pull }: ScenarioContext): Promise<void> {
  await pull('--ticket', 'T-1');
  await pull('--ticket', 'T-2');
}
