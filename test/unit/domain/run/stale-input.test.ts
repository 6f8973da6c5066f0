import { expect, test } from '@jest/globals';
import { createRun } from '../../../../src/domain/run/create.js';
import { createRunInReview } from './run-driver.js';

test("a new run continues the decision numbers of the ticket's previous run, and stores no copy of it", () => {
  const previousRun = createRunInReview().run;
  const { key, repo, host, tracker, ticket, policy, pulledAt } = previousRun;

  const run = createRun({ key, repo, host, tracker, ticket, policy, pulledAt, previousRun });

  expect(previousRun.decisions.map(({ id }) => id)).toEqual([`${ticket.id}:1`]);
  expect(run.counters.decisions).toBe(1);
  expect(run).not.toHaveProperty('previousRun');
});
