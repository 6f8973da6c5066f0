import { createStore } from './store.js';

/**
 * Stored in the URL fragment, so that it survives a reload and supports the back button. An empty value selects the
 * default.
 */
export interface Route {
  workspace: string;
  view: string;
  ticket: string;
  plan: string;
  /** The ticket that the review view shows. */
  review: string;
}

function parseRoute(): Route {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const getParameter = (name: keyof Route): string => parameters.get(name) ?? '';
  return {
    workspace: getParameter('workspace'),
    view: getParameter('view'),
    ticket: getParameter('ticket'),
    plan: getParameter('plan'),
    review: getParameter('review'),
  };
}

export const route = createStore(parseRoute());
export const openPanel = createStore<'new' | 'settings' | 'memory' | 'guide' | null>(null);
export const assistantOpen = createStore(false);

export function buildHref(change: Partial<Route>): string {
  return `#${new URLSearchParams(Object.entries({ ...route.get(), ...change }).filter(([, value]) => value))}`;
}

export function navigate(change: Partial<Route>): void {
  location.hash = buildHref(change);
  route.set(parseRoute());
}

addEventListener('hashchange', () => route.set(parseRoute()));
