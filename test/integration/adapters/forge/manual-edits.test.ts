import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createGitHubCodeHost } from '../../../../src/adapters/forge/github/github-code-host.js';
import { composeBody, parseBody } from '../../../../src/adapters/forge/github/publication-record.js';
import { createGitHubFixture, PULL_REQUEST_DRAFT } from './github-fixture.js';

const createReport = (verdict: string, cost: number) =>
  `✅ **${verdict}.**\n\n## Checklist\n\n- [ ] Docs\n- [ ] Screenshots\n\n---\n\nPrepared by forman · $${cost}\n`;

/** Each `publish` uses a new code host, as after a restart. */
async function createPublisher(...args: Parameters<typeof createGitHubFixture>) {
  const { github, target, codeHost } = await createGitHubFixture(...args);
  const publish = async (changes: Partial<typeof PULL_REQUEST_DRAFT> = {}) => {
    await (await createGitHubCodeHost(target)).publishPullRequest({ ...PULL_REQUEST_DRAFT, ...changes });
    return github.getPull(1);
  };
  return { github, codeHost, publish };
}

test("a person's title, added lines, deleted lines and ticked checkboxes survive every update", async () => {
  const { codeHost, publish } = await createPublisher();
  const pull = await publish({ body: createReport('Ready', 1) });
  pull.title = 'feat: greet';
  pull.body = `Closes #7\n\n${pull.body}\n\nA summary by a bot`
    .replace('[ ] Docs\n- [ ] Screenshots', '[x] Docs\n- [ ] Migration')
    .replaceAll('\n', '\r\n');

  await publish({ title: 'Wave', body: createReport('Failing', 2) });
  await codeHost.updatePullRequest(1, { body: createReport('Rechecked', 3), draft: false });
  await publish({ title: 'Wave', body: createReport('Ready again', 4) });

  expect(pull.title).toBe('feat: greet');
  expect(parseBody(pull.body).text).toBe(
    'Closes #7\n\n✅ **Ready again.**\n\n## Checklist\n\n- [x] Docs\n- [ ] Migration\n\n---\n\nPrepared by forman · $4\n\nA summary by a bot',
  );
});

test('a pull request of an earlier release gets the new report, and a replaced body is kept below the report', async () => {
  const { github, publish } = await createPublisher();
  const body = `Above\n\n${createReport('Failing', 1)}\nBelow`;
  const pull = github.openPull({ ...PULL_REQUEST_DRAFT, title: 'Edited', body, draft: true });
  await publish({ body: createReport('Ready', 2) });
  expect(pull).toMatchObject({ title: 'Edited', draft: false });
  expect(parseBody(pull.body).text).toBe(`Above\n\n${createReport('Ready', 2)}\nBelow`);

  pull.body = 'x'.repeat(30_000);
  await publish({ body: 'Report\n'.repeat(9000) });
  expect(parseBody(pull.body).text).toMatch(/^(Report\n)+.*\n\n\(cut to fit the size limit\)\n\nx{30000}$/);
});

test('the current verdict is restored, and an edited or orphaned verdict is struck out', () => {
  const [ready, draft] = ['✅ **Ready for review.**', '❌ **Draft.** A check failed.'];
  const update = (body: string, verdict: string) =>
    composeBody(parseBody(body), `${verdict}\n\nDetails`, { titleDigest: null, draftState: 'ready' });
  const expectText = (body: string, expected: string) => {
    expect(parseBody(update(body, draft)).text).toBe(expected);
    expect(update(update(body, draft), draft)).toBe(update(body, draft));
  };

  expectText(update('', draft).replace(draft, ''), `${draft}\n\nDetails`);
  expectText(update('', draft).replace(draft, ready), `${draft}\n\n~~Ready for review.~~\n\nDetails`);
  expectText(update('', ready).replace(ready, `${ready} LGTM`), `${draft}\n\n~~Ready for review.~~ LGTM\n\nDetails`);
  expectText(`${ready}\n\n✅ **Tested.**`, `${draft}\n\nDetails\n\n~~Ready for review.~~\n\n✅ **Tested.**`);
});

test("a person's draft state lasts until the verdict changes, and an interrupted change is completed", async () => {
  const { github, codeHost, publish } = await createPublisher();
  const pull = await publish();
  pull.draft = true;
  for (const draft of [false, true, false]) expect(await publish({ draft })).toMatchObject({ draft: true });

  pull.draft = false;
  expect(await publish({ draft: true })).toMatchObject({ draft: true });
  pull.draft = false;
  await codeHost.updatePullRequest(1, { body: 'Still failing', draft: true });
  for (const draft of [true, false]) expect(await publish({ draft })).toMatchObject({ draft: false });

  for (const pattern of [/^PATCH/, /graphql/])
    for (const draft of [true, false]) {
      github.dropNextResponse(pattern);
      await expect(publish({ draft })).rejects.toMatchObject({ errorKind: 'outage' });
      expect(await publish({ draft })).toMatchObject({ draft });
    }
});

test("if drafts are unsupported, the [Draft] prefix is added to and removed from a person's title", async () => {
  const { publish } = await createPublisher({ drafts: false });
  (await publish()).title = 'feat: greet';
  expect(await publish({ draft: true })).toMatchObject({ title: '[Draft] feat: greet' });
  expect(await publish()).toMatchObject({ title: 'feat: greet' });
});

test('an unedited body equals the latest report, and an inserted line is kept exactly once', () => {
  const line = fc.constantFrom(
    'a',
    'b',
    '- [ ] c',
    '```',
    '---',
    '<!-- forman-report 0 draft AAAA -->',
    'd\n',
    'e\n\n',
  );
  const report = fc.array(line, { minLength: 1 }).map((lines) => lines.join('\n').trim());
  const update = (body: string, text: string) =>
    composeBody(parseBody(body), text, { titleDigest: null, draftState: 'ready' });
  fc.assert(
    fc.property(report, fc.array(report, { minLength: 1 }), fc.nat(), (first, later, position) => {
      const body = update('', first);
      expect(parseBody(later.reduce(update, body)).text).toBe(later.at(-1));

      const lines = body.split('\n');
      const edited = later.reduce(update, lines.toSpliced(position % (lines.length + 1), 0, 'Note').join('\n'));
      expect(parseBody(edited).text.match(/\S.*/g)?.toSorted()).toEqual(
        `${later.at(-1)}\nNote`.match(/\S.*/g)?.toSorted(),
      );
    }),
    { seed: 17, numRuns: 100 },
  );
});

test("forman's ticks follow its report, and a person's toggles last until the report changes that box", () => {
  const formatBoxes = (states: string) => [...states].map((state, index) => `- [${state}] Claim ${index}`).join('\n');
  const update = (body: string, states: string) =>
    composeBody(parseBody(body), formatBoxes(states), { titleDigest: null, draftState: 'nondraft' });
  const edited = update('', 'xx  ').replace(formatBoxes('xx  '), formatBoxes('x x '));
  const updated = update(edited, ' x x');
  expect(parseBody(updated).text).toBe(formatBoxes('  xx'));
  expect(parseBody(update(updated, 'xx  ')).text).toBe(formatBoxes('x x '));
});
