import { defineScenarioTests } from './define-scenario-tests.js';

defineScenarioTests({
  'duplicate-migration': 'a migration number that the base took during the build is fixed before publication',
  'vacuous-test': 'a test that also passes on the base is sent back once, and then reported',
  'flaky-check': 'a check that fails once and then passes is reported, and starts no fix session',
});
