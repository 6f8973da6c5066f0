import { createObstacle, type Obstacle } from '../obstacle.js';
import type { CiStep } from './ci-job.js';

const SETUP_ACTION =
  /checkout|cache|setup|install|toolchain|harden-runner|paths-filter|changed-files|skip-duplicate|cancel|mise-action|upload-artifact/i;
const SERVICE_ACTION =
  /postgres|mysql|mariadb|redis|mongo|elasticsearch|rabbitmq|localstack|compose|xvfb|chrome|firefox|playwright|\bkind\b|minikube/i;
const UPLOAD_ACTION =
  /upload|deploy|publish|release|pages|codecov|coveralls|push|login|credentials|comment|slack|discord/i;

function findLaterObstacle(action: string, inputs: Record<string, string>): Obstacle | null {
  const toolchain = inputs.toolchain ?? /rust-toolchain@(.*)/.exec(action)?.[1] ?? '';
  if (/^(nightly|beta)/.test(toolchain)) return createObstacle('platform', `Rust ${toolchain}`);
  if (SERVICE_ACTION.test(action)) return createObstacle('service', action);
  const addsFiles = /download-artifact/.test(action) || (/checkout/.test(action) && inputs.repository && inputs.path);
  return addsFiles ? createObstacle('prerequisite', action) : null;
}

const LANGUAGE_NAME = /^(node|python|go|rust|java|ruby|dotnet)$/;

function listInstalledNames(name: string, { tool = '' }: Record<string, string>): string[] {
  const [, suffix, prefix] = /(?:setup|install)-([\w-]+)$|([\w-]+)\/(?:action-)?setup$/.exec(name) ?? [];
  const names = tool === '' ? [suffix ?? prefix ?? ''] : tool.split(/[\s,]+/).map((item) => item.replace(/@.*/, ''));
  return names.filter((item) => item !== '' && !LANGUAGE_NAME.test(item));
}

/** Classifies a step that uses the published action `action`. */
export function classifyAction(
  action: string,
  inputs: Record<string, string>,
): Pick<CiStep, 'kind' | 'text' | 'installedNames' | 'obstacle' | 'laterObstacle'> {
  const name = action.replace(/@.*/, '');
  if (name === 'actions-rs/cargo' && inputs['use-cross'] !== 'true') {
    const words = ['cargo', inputs.toolchain && `+${inputs.toolchain}`, inputs.command, inputs.args];
    return { kind: 'script', text: words.filter(Boolean).join(' ').replace(/\s+/g, ' ') };
  }
  const laterObstacle = findLaterObstacle(action, inputs);
  if (SETUP_ACTION.test(name) || laterObstacle)
    return { kind: 'setup', text: name, installedNames: listInstalledNames(name, inputs), laterObstacle };
  return { kind: 'action', text: name, obstacle: createObstacle(UPLOAD_ACTION.test(name) ? 'deployment' : 'action') };
}
