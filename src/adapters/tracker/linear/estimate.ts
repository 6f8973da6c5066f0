import type { Team } from './teams.js';

const FIBONACCI = [1, 2, 3, 5, 8, 13, 21];

/** The last two values of each scale require `issueEstimationExtended`. */
const SCALES: Record<string, number[]> = {
  exponential: [1, 2, 4, 8, 16, 32, 64],
  fibonacci: FIBONACCI,
  linear: [1, 2, 3, 4, 5, 6, 7],
  tShirt: FIBONACCI,
};

type Estimation = Pick<Team, 'issueEstimationType' | 'issueEstimationExtended' | 'issueEstimationAllowZero'>;

/** Rounds `points` to the nearest value on the team's scale, upward on a tie. Null if estimates are disabled. */
export function roundEstimate(points: number, team: Estimation): number | null {
  const scale = SCALES[team.issueEstimationType];
  if (!scale) return null;
  if (points <= 0 && team.issueEstimationAllowZero) return 0;
  const values = team.issueEstimationExtended ? scale : scale.slice(0, -2);
  return values.reduce((nearest, value) => (Math.abs(value - points) <= Math.abs(nearest - points) ? value : nearest));
}
