import type { AgentSettings, Settings } from '../../config/schema.js';
import { hasTicket, type Role } from '../../domain/task/role.js';
import { hasLabel, type TicketType } from '../../domain/ticket/ticket.js';

/** The inputs that select the agent of a session. */
export interface RoutingContext {
  role: Role;
  ticket?: { labels: string[]; type: TicketType };
}

/** Returns the agent from `routes`, else `routing`, else `agent`. Undefined means auto-detection. */
export function resolveRoute(
  { routes, routing, agent }: Settings,
  { role, ticket }: RoutingContext,
): AgentSettings | undefined {
  // `fix` and `resolve` use the route of `build` unless they have their own.
  const roles: Role[] = role === 'fix' || role === 'resolve' ? [role, 'build'] : [role];
  const matchingRoutes = routes.filter(
    ({ label, type }) => ticket && (!label || hasLabel(ticket, label)) && (!type || type === ticket.type),
  );
  const route = matchingRoutes.find((rule) => roles.some((candidate) => rule.roles?.includes(candidate) ?? true));
  return route?.agent ?? roles.map((candidate) => routing[candidate]).find(Boolean) ?? agent;
}

/** Returns the distinct agents that `roles` can be routed to. An undefined entry means auto-detection. */
export function listRoutes(settings: Settings, roles: readonly Role[]): (AgentSettings | undefined)[] {
  const agents = [
    ...roles.map((role) => resolveRoute(settings, { role })),
    ...settings.routes
      .filter((route) => roles.some((role) => hasTicket(role) && (route.roles?.includes(role) ?? true)))
      .map(({ agent }) => agent),
    ...(settings.fallback ? [settings.fallback] : []),
  ];
  return [...new Map(agents.map((agent) => [JSON.stringify(agent), agent])).values()];
}
