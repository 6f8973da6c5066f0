import { readPlanStates } from '../../adapters/storage/plans.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import type { Card } from '../../domain/board/card.js';

/**
 * Sets each card's parent plan or goal. A goal's children also match by tracker id, since they exist before their runs.
 */
export function withParents(workspace: Workspace, cards: Card[]): Card[] {
  const parents = new Map<string, Card['parent']>();
  for (const { slug, title, milestones, tickets } of readPlanStates(workspace)) {
    const ids = [...milestones.map(({ run }) => run), ...tickets.flatMap(({ run, link }) => [run, link?.id ?? run])];
    for (const id of ids) parents.set(id, { slug, title });
  }
  return cards.map((card) => {
    const parent = parents.get(card.id);
    return parent ? { ...card, parent } : card;
  });
}
