import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { formatDraftText, parseDraftText } from '../../../../src/adapters/storage/draft-text.js';
import { type DraftTicket, findSimilarTickets, resolveOrdering } from '../../../../src/domain/filing/draft.js';
import { stripControlCharacters, toSingleLine } from '../../../../src/domain/text.js';

const createDraftTicket = (title: string, overrides: Partial<DraftTicket> = {}): DraftTicket => ({
  title,
  description: '',
  priority: 'medium',
  type: 'standard',
  labels: [],
  estimate: null,
  project: null,
  blockedBy: [],
  blocks: [],
  ...overrides,
});

test('an ordering is accepted if and only if it is acyclic, whether edges use blocks or blockedBy', () => {
  const edges = fc.array(fc.tuple(fc.nat(4), fc.nat(4), fc.boolean()), { maxLength: 7 });
  const property = fc.property(edges, (declaredEdges) => {
    const tickets = [0, 1, 2, 3, 4].map((index) => createDraftTicket(`t${index}`));
    for (const [blocker, blocked, fromBlocker] of declaredEdges) {
      if (fromBlocker) tickets[blocker].blocks.push(String(blocked + 1));
      else tickets[blocked].blockedBy.push(String(blocker + 1));
    }
    let remainingEdges = declaredEdges;
    for (let round = 0; round < 5; round++)
      remainingEdges = remainingEdges.filter(([blocker]) => remainingEdges.some(([, blocked]) => blocked === blocker));
    const result = resolveOrdering(tickets, []);
    if (remainingEdges.length > 0) expect(result).toEqual({ error: expect.stringContaining('cycle') });
    else
      expect(
        'ordering' in result && result.ordering.map(({ blocker, blocked }) => `${blocker}>${blocked}`).sort(),
      ).toEqual([...new Set(declaredEdges.map(([a, b]) => `${a}>${b}`))].sort());
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

test('a draft round-trips through the editor text format', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('a: b', '---', '[x', '1.10', 'null', '# no', "it's"),
  );
  const ticketText = fc.record({
    title: text.map((title) => toSingleLine(title)),
    description: fc.array(text).map((lines) => stripControlCharacters(lines.join('\n')).trim()),
  });
  const property = fc.property(fc.array(ticketText, { minLength: 1, maxLength: 3 }), (texts) => {
    const tickets = texts.map(({ title, description }, index) =>
      createDraftTicket(title, { description, blockedBy: index > 0 ? ['1', 'ENG-7'] : [], estimate: index || null }),
    );
    expect(parseDraftText(formatDraftText(tickets))).toEqual({ tickets });
    expect(parseDraftText(formatDraftText(tickets).replaceAll('\n', '\r\n'))).toEqual({ tickets });
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});

test('deleting a ticket in the editor renumbers references and rejects dangling ones', () => {
  const text = formatDraftText([
    createDraftTicket('a'),
    createDraftTicket('b'),
    createDraftTicket('c', { blockedBy: ['2'] }),
  ]);
  const removeTicket = (number: number) =>
    text
      .split(/(?==== ticket)/)
      .toSpliced(number - 1, 1)
      .join('');
  expect(parseDraftText(removeTicket(1))).toEqual({
    tickets: [createDraftTicket('b'), createDraftTicket('c', { blockedBy: ['1'] })],
  });
  expect(parseDraftText(removeTicket(2))).toEqual({ error: expect.stringContaining('ticket 2') });
});

test('a reworded title matches its open ticket, and a different title with shared words does not', () => {
  const openTickets = ['Add rate limiting to the API', 'Add logging to the API', '修复登录页面'].map((title) => ({
    title,
  }));
  expect(findSimilarTickets('Rate limit the public API', openTickets)).toEqual([openTickets[0]]);
  expect(findSimilarTickets('修复登录页', openTickets)).toEqual([openTickets[2]]);
  expect(findSimilarTickets('Add paging to the API', openTickets)).toEqual([]);
});
