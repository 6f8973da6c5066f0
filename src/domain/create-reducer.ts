import { freeze, produce } from 'immer';

/**
 * Turns a function that mutates a draft into a pure reducer. The result is frozen, so that a mutation anywhere else
 * throws, and its `revision` increases if anything changed.
 */
export function createReducer<State extends { revision: number }, Event>(
  applyEvent: (draft: State, event: Event, now: string) => void,
): (state: State, event: Event, now: string) => State {
  return (state, event, now) => {
    const next = produce(state, (draft) => void applyEvent(draft as State, event, now));
    return next === state ? state : freeze({ ...next, revision: next.revision + 1 });
  };
}
