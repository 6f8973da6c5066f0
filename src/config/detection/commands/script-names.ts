import type { Phase } from '../check.js';
import { createWordSet } from '../loose-data.js';
import { createObstacle, type Obstacle, type ObstacleCode } from '../obstacle.js';

const CHECK_WORDS = createWordSet('test tests check checks lint verify validate typecheck build compile');
const STATIC_WORDS = createWordSet('lint typecheck format fmt prettier eslint style spell spelling');
const BUILD_WORDS = createWordSet('build compile bundle');

/** Words that disqualify a name. Those in `unlessCheck` do so only without a check word, as in `check-generated`. */
const DISQUALIFYING_WORDS: { code: ObstacleCode; always: string; unlessCheck: string }[] = [
  {
    code: 'deployment',
    always: 'deploy publish upload notify',
    unlessCheck: 'release push ship promote announce codecov coveralls sign',
  },
  { code: 'rewrites_files', always: 'fix write update bump', unlessCheck: 'version sync tidy' },
  { code: 'never_exits', always: 'watch', unlessCheck: 'dev start serve server preview' },
  {
    code: 'service',
    always: 'docker compose browser browsers chromium firefox webkit selenium playwright cypress',
    unlessCheck: 'up image',
  },
  { code: 'network', always: '', unlessCheck: 'audit' },
  { code: 'unrecognized', always: 'bench benchmark benchmarks fuzz', unlessCheck: '' },
  {
    code: 'preparation',
    always: '',
    unlessCheck:
      'install setup bootstrap init prepare deps dependencies download fetch generate gen codegen migrate seed db clean',
  },
];

export function splitName(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/);
}

/** Returns why the script or target `name` is not a check, as far as its name tells. */
export function findNameObstacle(name: string): Obstacle | null {
  const words = splitName(name);
  const isCheck = words.some((word) => CHECK_WORDS.has(word));
  const match = DISQUALIFYING_WORDS.find(({ always, unlessCheck }) => {
    const disqualifying = createWordSet(isCheck ? always : `${always} ${unlessCheck}`);
    return words.some((word) => word !== '' && disqualifying.has(word));
  });
  return match ? createObstacle(match.code, name) : null;
}

export function inferPhaseFromName(name: string): Phase | null {
  const words = splitName(name);
  if (words.some((word) => /^tests?$/.test(word)) && !BUILD_WORDS.has(words[0] ?? '')) return 'test';
  if (words.some((word) => BUILD_WORDS.has(word))) return 'build';
  return words.some((word) => STATIC_WORDS.has(word)) ? 'static' : null;
}
