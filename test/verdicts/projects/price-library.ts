import type { Files, Project } from '../scenario.js';

/**
 * One library, written for each test runner. On the base its discount function does not round, and its tests do not
 * notice.
 */
export interface PriceLibrary extends Project {
  runner: string;
  /** Rounds the discounted price. */
  correctFix: Files;
  /** Rounds the discounted price, and breaks the existing test of the format function. */
  breakingFix: Files;
  /** Fails on the base, and passes with either fix. */
  regressionTest: Files;
  /** Passes with and without a fix. */
  vacuousTest: Files;
  /** Always fails. It has "legacy" in its name, and runs before the other tests where the order is defined. */
  failingTest: Files;
  /** The checks without `failingTest`. */
  checksWithoutFailingTest: string[];
}
