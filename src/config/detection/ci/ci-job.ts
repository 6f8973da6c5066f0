import { createObstacle, type Obstacle } from '../obstacle.js';

/** A step of any CI service. An expression whose value is unknown stays in the text as `${{ … }}`. */
export interface CiStep {
  /** Equal for the same step in each combination of a matrix. */
  id: string;
  name: string;
  /** Shell text, or the name of an action. */
  text: string;
  /** A `setup` action needs no equivalent, but may install a tool. */
  kind: 'script' | 'action' | 'setup';
  /** The programs that a `setup` action installs. */
  installedNames?: string[];
  directory: string;
  env: Record<string, string>;
  /** Set if the step does not run for an ordinary change on this platform. */
  skipReason?: Obstacle | null;
  obstacle?: Obstacle | null;
  /** Set if the step changes the conditions of the later steps in a way that forman cannot reproduce. */
  laterObstacle?: Obstacle | null;
}

export interface CiJob {
  file: string;
  name: string;
  env: Record<string, string>;
  steps: CiStep[];
  /** True if the steps run in one shell, so `cd` and `export` affect the later ones. */
  sharesShell?: boolean;
  skipReason?: Obstacle | null;
  /** An obstacle with the code `service` spares static checks. */
  obstacle?: Obstacle | null;
}

export interface CiConfiguration {
  jobs: CiJob[];
  /** The files that could not be read. */
  problems: { file: string; message: string }[];
}

const LANGUAGE_IMAGE =
  /^(docker\.io\/)?(library\/|cimg\/|circleci\/|oven\/|ghcr\.io\/astral-sh\/)?(node|bun|python|uv|golang|go|rust|ruby|maven|gradle|openjdk|eclipse-temurin|alpine|ubuntu|debian|base)([:@]|$)/;

/** An image that has only a language toolchain gives a job nothing that this machine could not have. */
export function findImageObstacle(image: string): Obstacle | null {
  return image === '' || LANGUAGE_IMAGE.test(image) ? null : createObstacle('platform', `the image ${image}`);
}

/** Linux jobs count on macOS too, because few projects repeat their checks there. */
export function findRunnerObstacle(labels: string, platform: NodeJS.Platform): Obstacle | null {
  const isForeign = /windows/i.test(labels) || (/macos/i.test(labels) && platform !== 'darwin');
  return isForeign ? createObstacle('platform', labels) : null;
}

export function isDeploymentName(name: string): boolean {
  return /deploy|release|publish|\bpages\b/i.test(name) && !/test|check|lint|verify/i.test(name);
}
