import { createCheck } from '../check.js';
import { analyzeBody } from '../commands/analyze-command.js';
import { parseInstall } from '../commands/installs.js';
import { createOpaqueRun, type Scope } from '../commands/invocation.js';
import { findMissingProgram } from '../commands/program-availability.js';
import { createObstacle, type Obstacle } from '../obstacle.js';
import { parseShellScript, type ShellCommand } from '../shell-script.js';
import type { CiStep } from './ci-job.js';
import { addInstalledNames, applyAuxiliaryCommand, type JobState } from './job-state.js';
import { findDirectoryObstacle, type ReviewedCommand, reviewCommand } from './review-command.js';
import { findUnknownValue } from './step-environment.js';

/** gofmt exits with 0 for unformatted files, so workflows test its output in many ways. */
const GOFMT_IDIOM = /(?:\$\(|<\(|`)gofmt( -s)? -[ld]( -s)?(?: -e)? \.(?: \| wc -l)?[)`]/;
/** The programs of these installers are looked up on this machine when a later command uses them. */
const KNOWN_INSTALLER = /^\s*curl .*\b(astral\.sh|python-poetry|rustup\.rs|pnpm\.io|bun\.sh|golangci-lint)\b.*\|.*$/gm;

function createWholeStepReview(
  command: string,
  { directory }: Scope,
  obstacle: Obstacle | null,
  isKnownTool: boolean,
): ReviewedCommand {
  const toolRuns = [{ ...createOpaqueRun(`${directory} ${command}`), isKnownTool }];
  return { check: createCheck(command, 'static', directory), variant: '', toolRuns, projects: [], obstacle };
}

function reviewGofmtIdiom(text: string, scope: Scope): ReviewedCommand | null {
  const match = GOFMT_IDIOM.exec(text);
  if (!match) return null;
  const obstacle = findDirectoryObstacle(scope.context, scope.directory) ?? findMissingProgram('gofmt', scope);
  return createWholeStepReview(`test -z "$(gofmt${match[1] ?? match[2] ?? ''} -l .)"`, scope, obstacle, true);
}

/** Returns null for a step that only installs something conditionally, or computes a value for CI. */
function reviewShellProgram({ id, text }: CiStep, commands: ShellCommand[], state: JobState): ReviewedCommand | null {
  const { directory } = state.scope;
  const otherCommands = commands.filter(
    (command) => !applyAuxiliaryCommand(command, state) && !/^(\[\[?|test)$/.test(command.words[0] ?? ''),
  );
  state.scope = { ...state.scope, directory };
  const canFail = /\bexit [1-9]/.test(text);
  const computesValue = /GITHUB_(OUTPUT|STEP_SUMMARY|ENV|PATH)|::set-output/.test(text) && !/curl|wget/.test(text);
  if (!canFail && (otherCommands.length === 0 || computesValue)) return null;
  const { obstacle, toolRuns } = analyzeBody(
    { text, directory, exitsOnError: true },
    { ...state.scope, callers: [id] },
  );
  const reportedObstacle =
    obstacle && /^(deployment|service)$/.test(obstacle.code) ? obstacle : createObstacle('shell_logic');
  return createWholeStepReview(
    text,
    state.scope,
    reportedObstacle,
    toolRuns.some(({ isKnownTool }) => isKnownTool),
  );
}

/** Returns why the command at `index` cannot be taken out of `commands`. */
function findOperatorObstacle(commands: ShellCommand[], index: number): Obstacle | null {
  const [previous, operator, next] = [commands[index - 1], commands[index]?.operator, commands[index + 1]];
  const ignoresErrors = commands.slice(0, index).some(({ words }) => words.join(' ') === 'set +e');
  if (ignoresErrors || (operator === '||' && next?.words.join(' ') !== 'exit 1'))
    return createObstacle('allowed_to_fail');
  const isPiped = (/^\|&?$/.test(operator ?? '') && next?.words[0] !== 'tee') || previous?.operator.startsWith('|');
  const isGuarded = previous?.operator === '&&' && /^(\[\[?|test|command|which)$/.test(previous.words[0] ?? '');
  return isPiped || isGuarded ? createObstacle('shell_logic') : null;
}

/** An install that needs a credential would fail the set-up of every ticket, if it were added for a subdirectory. */
function findInstallSecret(command: ShellCommand, step: CiStep, { scope }: JobState): Obstacle | undefined {
  if (scope.directory === '.' || !parseInstall(command.words)) return undefined;
  return Object.values(step.env)
    .flatMap((value) => findUnknownValue(value) ?? [])
    .find(({ code }) => code === 'secret');
}

/** Yields each command of `step` that does more than install or print, with its text. Updates `state` as it goes. */
export function* reviewStep(step: CiStep, state: JobState): Generator<[ReviewedCommand, text: string]> {
  if (step.kind === 'setup') return addInstalledNames(state, step.installedNames ?? []);
  if (step.kind === 'action')
    return yield [createWholeStepReview(step.text, state.scope, step.obstacle ?? null, true), step.text];
  const gofmtCheck = reviewGofmtIdiom(step.text, state.scope);
  if (gofmtCheck) return yield [gofmtCheck, step.text.trim()];

  const variables = { ...state.jobEnv, ...state.exportedEnv, ...step.env };
  const { commands, hasControlFlow } = parseShellScript(step.text.replace(KNOWN_INSTALLER, ''), variables);
  if (hasControlFlow) {
    const program = reviewShellProgram(step, commands, state);
    if (program) yield [program, step.text.trim()];
    return;
  }
  for (const [index, command] of commands.entries()) {
    const installSecret = findInstallSecret(command, step, state);
    if (installSecret) state.obstacles.push(installSecret);
    if (applyAuxiliaryCommand(command, state)) continue;
    const reviewed = reviewCommand(command, state.scope, {
      jobEnv: state.jobEnv,
      stepEnv: { ...state.exportedEnv, ...step.env },
    });
    if (reviewed.toolRuns.length === 0 && !reviewed.obstacle) continue;
    const text = command.words.map((word) => (/\s/.test(word) && !word.includes('${{') ? `"${word}"` : word)).join(' ');
    const obstacle =
      command.operator === '&'
        ? createObstacle('never_exits', text)
        : (reviewed.obstacle ?? findOperatorObstacle(commands, index));
    yield [{ ...reviewed, obstacle }, text];
  }
}
