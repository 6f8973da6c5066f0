const ADD_CHECK = 'To run it anyway, add it to "checks".';
const PREPARE = 'Add what it needs to "hooks.setup", and the command to "checks".';

/** Why a CI step is not a check. `describe` receives the subject of the obstacle. A null `remedy` marks a non-check. */
const OBSTACLES = {
  deployment: { describe: () => 'it deploys, publishes or uploads', remedy: null },
  rewrites_files: {
    describe: (subject) => `\`${subject}\` rewrites files`,
    remedy: 'Add its read-only form to "checks".',
  },
  never_exits: {
    describe: (subject) => `\`${subject}\` watches or serves`,
    remedy: 'Add a form that exits to "checks".',
  },
  secret: {
    describe: (subject) => `it needs the secret ${subject}`,
    remedy: 'Add the variable to "passEnv", and the command to "checks".',
  },
  service: { describe: (subject) => `it needs a service, browser or container (${subject})`, remedy: PREPARE },
  network: {
    describe: (subject) => `\`${subject}\` depends on the network`,
    remedy: 'Add its hosts to "sandbox.hosts", and the command to "checks".',
  },
  platform: { describe: (subject) => `it needs another platform or toolchain (${subject})`, remedy: ADD_CHECK },
  expression: {
    describe: (subject) => `${subject} has a value only in CI`,
    remedy: 'Add it to "checks" with that value filled in.',
  },
  allowed_to_fail: { describe: () => 'CI allows it to fail', remedy: ADD_CHECK },
  condition: { describe: (subject) => `it does not run for every change (${subject})`, remedy: ADD_CHECK },
  outside_path: { describe: (subject) => `${subject} is outside the repository`, remedy: ADD_CHECK },
  missing_tool: { describe: (subject) => `neither this machine nor the set-up provides ${subject}`, remedy: PREPARE },
  missing_file: { describe: (subject) => `the commit has no ${subject}`, remedy: PREPARE },
  preparation: {
    describe: (subject) => `\`${subject}\` prepares later steps`,
    remedy: 'If the checks need it, add it to "hooks.setup".',
  },
  prerequisite: {
    describe: (subject) => `it may depend on \`${subject}\`, which the set-up does not run`,
    remedy: PREPARE,
  },
  shell_logic: {
    describe: () => 'it is a shell program, not a list of commands',
    remedy: 'Move it to a script, and add that to "checks".',
  },
  action: { describe: () => 'it runs only inside the CI service', remedy: 'Add an equivalent command to "checks".' },
  unrecognized: { describe: (subject) => `\`${subject}\` is not a known local check`, remedy: ADD_CHECK },
  limit: { describe: (subject) => `detection stops at ${subject} checks`, remedy: ADD_CHECK },
  not_configured: { describe: () => '"checks" is set and does not include it', remedy: 'Add it to "checks".' },
} satisfies Record<string, { describe(subject: string): string; remedy: string | null }>;

export type ObstacleCode = keyof typeof OBSTACLES;

export interface Obstacle {
  code: ObstacleCode;
  subject: string;
}

export function createObstacle(code: ObstacleCode, subject = ''): Obstacle {
  return { code, subject };
}

export function describeObstacle({ code, subject }: Obstacle): { reason: string; remedy: string | null } {
  const { describe, remedy } = OBSTACLES[code];
  return { reason: describe(subject), remedy };
}
