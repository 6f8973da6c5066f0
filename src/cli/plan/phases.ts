/** The phases of `forman plan new`, in order. */
export const PLAN_PHASES = ['interview', 'prd', 'tickets', 'review'] as const;
export type PlanPhase = (typeof PLAN_PHASES)[number];
