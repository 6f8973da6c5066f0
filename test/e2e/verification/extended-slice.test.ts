import { defineScenarioTests } from './define-scenario-tests.js';

defineScenarioTests({
  'unsaved-dependency': 'a dependency that the agent installed without saving it fails the check',
  'harmless-base-move-after-publication': 'a harmless move of the base is checked again without an agent session',
  'stale-generated-code': 'a changed schema is checked against regenerated code',
  'purged-commit': 'a commit that was purged from the base is not pushed again',
  'node-test-old-failure': 'a change that adds no failure to a failing base is reviewed and published',
  'reused-port': 'two tickets whose checks reuse one port each test their own code',
  'ci-build-step': 'a build step of the CI workflow is a check',
  'user-pushes-breaking-commit': "a person's commit to the waiting branch is verified",
  'conflict-without-code-host': 'an unresolved conflict with the base stays in the verdict without a code host',
  'stray-files': '1,300 stray files are reported',
  'regenerated-code': 'a change that needs regenerated code is ready',
  'refactor-with-edited-tests': 'a refactor whose edited tests pass on the base is ready',
});
