import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { benchBoard } from './board.js';
import { benchClaude } from './claude.js';
import { benchCleanTree } from './clean-tree.js';
import { benchCommands } from './commands.js';
import { benchCriticalPath } from './critical-path.js';
import { benchJiraListing } from './jira-listing.js';
import { benchOperations } from './operations.js';
import { benchPlans } from './plans.js';
import { benchProjects } from './projects.js';
import { benchIdle, benchLargeRepository, benchManyTickets } from './scale.js';
import { benchSessions } from './sessions/index.js';
import { benchSoak } from './soak.js';
import { benchVerdicts } from './verdicts/index.js';

// npm run bench -- [BENCHMARK…] [--seed N] [--no-serial] [--filter REGEX]

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '1' },
    'no-serial': { type: 'boolean', default: false },
    filter: { type: 'string', default: '' },
  },
});

const BENCHMARKS: Record<string, () => Promise<void>> = {
  path: () => benchCriticalPath(Number(values.seed), !values['no-serial']),
  commands: benchCommands,
  operations: benchOperations,
  claude: benchClaude,
  sessions: () => benchSessions(values.filter),
  large: benchLargeRepository,
  'clean-tree': benchCleanTree,
  many: benchManyTickets,
  plans: benchPlans,
  idle: benchIdle,
  board: benchBoard,
  jira: benchJiraListing,
  projects: benchProjects,
  verdicts: () => benchVerdicts(values.filter),
  soak: () => benchSoak(Number(values.seed)),
};

const selectedNames =
  positionals.length > 0
    ? positionals
    : Object.keys(BENCHMARKS).filter((name) => !['soak', 'projects', 'sessions', 'verdicts'].includes(name));
const unknownName = selectedNames.find((name) => !BENCHMARKS[name]);
if (unknownName) {
  console.error(`There is no benchmark "${unknownName}". Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}
console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}. Times are in seconds.`);
for (const name of selectedNames) {
  console.log();
  await BENCHMARKS[name]?.();
}
