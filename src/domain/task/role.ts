export const ROLES = [
  'plan',
  'build',
  'fix',
  'resolve',
  'review',
  'draft',
  'interview',
  'architect',
  'critic',
] as const;
export type Role = (typeof ROLES)[number];

export function isReadOnly(role: Role): boolean {
  return role !== 'build' && role !== 'fix' && role !== 'resolve';
}

/** False for the roles that run before a ticket exists. An architect has a ticket when it splits a goal. */
export function hasTicket(role: Role): boolean {
  return role !== 'draft' && role !== 'interview' && role !== 'critic';
}
