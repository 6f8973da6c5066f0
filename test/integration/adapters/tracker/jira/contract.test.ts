import { expect, test } from '@jest/globals';
import { findAdfViolations, findRequestViolations, hasJiraSchemas } from '../../../../support/fake-jira/schema.js';
import { createAdfDocument } from '../../../../support/fake-jira/site.js';
import { describeTrackerContract } from '../contract.js';
import { setUpJira } from './fixtures.js';

describeTrackerContract('Jira', async () => {
  const { fake, openTracker, options } = await setUpJira();
  return {
    openTracker: (overrides) =>
      openTracker({ transitions: { ...options.transitions, shipped: overrides?.shipped ? 'Done' : undefined } }),
    finishTicket: ({ id }, state) =>
      Object.assign(fake.getIssue(id), { status: state === 'done' ? 'Done' : "Won't Do" }),
    removeTicket: ({ id }) => fake.issues.splice(fake.issues.indexOf(fake.getIssue(id)), 1),
    getComments: ({ id }) => fake.getComments(id),
    addUserComment: ({ id }, body) => fake.addComment(id, body),
  };
});

(hasJiraSchemas ? test : test.skip)(
  "the fake server validates requests against the vendor's OpenAPI file and ADF schema",
  () => {
    const emptyQuery = new URLSearchParams();
    expect(findRequestViolations('POST', '/search/jql', emptyQuery, { jql: 'id = 1' })).toEqual([]);
    expect(findRequestViolations('POST', '/search/jql', emptyQuery, { startAt: 0 })).toHaveLength(1);
    expect(findRequestViolations('GET', '/myself', new URLSearchParams('x=1'), null)).toHaveLength(1);
    expect(findRequestViolations('DELETE', '/myself', emptyQuery, null)).toHaveLength(1);
    expect([
      findAdfViolations(createAdfDocument('words')).length,
      findAdfViolations(createAdfDocument('')).length,
    ]).toEqual([0, 1]);
  },
);
