import type { Expectation } from './scenario.js';

// The expected results that many scenarios share. They assume one fix round.

export const READY: Expectation = { defect: null, fixSessionCount: 0, reviewSessionCount: 1 };

export const READY_WITH_PROOF: Expectation = { ...READY, proof: 'proven' };

export const CHECK_FAILED: Expectation = {
  defect: 'failing',
  level: 'draft',
  codes: ['check_failed'],
  fixSessionCount: 1,
};

export const BASE_FAILING: Expectation = {
  defect: 'base_failing',
  level: 'needs_attention',
  codes: ['base_failing'],
  fixSessionCount: 0,
  reviewSessionCount: 1,
  isPublished: true,
};

export const PASSES_ON_BASE: Expectation = {
  defect: 'unproven',
  level: 'needs_attention',
  codes: ['tests_pass_on_base'],
  proof: 'passes_on_base',
  fixSessionCount: 1,
  isPublished: true,
};
