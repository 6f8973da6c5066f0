import { createObstacle, type Obstacle } from '../obstacle.js';
import { namesOutsidePath } from '../repository-path.js';

/** Variables that configure CI itself, toolchains, caches, registries or the look of the output. */
const IRRELEVANT_VARIABLE = new RegExp(
  `^(${[
    'CI|HUSKY|TERM|PATH|HOME|DEBIAN_FRONTEND|GO111MODULE|GOPATH|RUST_BACKTRACE|CARGO_(INCREMENTAL|NET_RETRY|HOME)|RUSTC_WRAPPER',
    '(GIT|DOCKER|TURBO|NX|CODECOV|COVERALLS|SCCACHE|PIP|UV|RUSTUP|NPM_CONFIG|YARN)_.*|(NODE|PYTHON|GO|RUST|JAVA|PNPM)_?VERSION',
    '.*(_COLORS?|PROXY|CACHE(_DIR|_FOLDER)?|TELEMETRY.*)',
  ].join('|')})$`,
  'i',
);
/** Whether the code has warnings depends on the compiler's version, and as errors they would keep the tests from running. */
const DENY_WARNINGS = /^RUSTFLAGS=(-D ?|--deny[ =])warnings$/;
const SERVICE_ADDRESS = /\b(postgres(ql)?|mysql|redis|mongodb|amqp):\/\//;
const UNKNOWN_VALUE = /\$\{\{.*?\}\}|\$\w*|`/;

export function findUnknownValue(text: string): Obstacle | null {
  const [, secret] = /\$\{\{.*?\b(?:secrets\.([\w-]+)|github\.token)/.exec(text) ?? [];
  if (secret || text.includes('github.token')) return createObstacle('secret', secret ?? 'GITHUB_TOKEN');
  // A lone `$` ends a regular expression.
  const [match] = UNKNOWN_VALUE.exec(text.replace(/(?<=.)\$$/, '')) ?? [];
  if (!match) return null;
  return /TOKEN|SECRET|PASSWORD|KEY/.test(match)
    ? createObstacle('secret', match.slice(1))
    : createObstacle('expression', match);
}

function findValueObstacle(directory: string, name: string, value: string): Obstacle | null {
  if (SERVICE_ADDRESS.test(value)) return createObstacle('service', name);
  if (/\p{Cc}/u.test(value) || !/^[A-Za-z_]\w*$/.test(name)) return createObstacle('unrecognized', name);
  return findUnknownValue(value) ?? (namesOutsidePath(directory, value) ? createObstacle('outside_path', value) : null);
}

/** Splits `env` into the variables that a check should be given, and the obstacles of those that it cannot be given. */
export function selectVariables(
  directory: string,
  env: Record<string, string>,
): { env: Record<string, string>; obstacles: Obstacle[] } {
  const result: ReturnType<typeof selectVariables> = { env: {}, obstacles: [] };
  for (const [name, value] of Object.entries(env)) {
    if (value === '' || IRRELEVANT_VARIABLE.test(name) || DENY_WARNINGS.test(`${name}=${value}`)) continue;
    const obstacle = findValueObstacle(directory, name, value);
    if (obstacle) result.obstacles.push(obstacle);
    else result.env[name] = value;
  }
  return result;
}
