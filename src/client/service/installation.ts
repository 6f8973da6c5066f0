import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createLaunchdManager } from '../../adapters/service/launchd.js';
import type { ServiceDefinition, ServiceManager } from '../../adapters/service/service-manager.js';
import { createSystemdManager } from '../../adapters/service/systemd.js';
import { readText, writeText } from '../../adapters/storage/files.js';
import { computeDigest } from '../../adapters/storage/workspace.js';
import { type Environment, getFormanHome, getUserEnvFilePath } from '../../config/paths.js';
import { UserError } from '../../domain/errors.js';
import { getBuiltFilePath } from '../../engine/build.js';
import { assertNotAgent } from '../context.js';
import { findUnavailableCredentials, selectStoredVariables } from './environment.js';

export interface ServiceStatus {
  installed: boolean;
  manager: ServiceManager['kind'];
  /** The unit file or property list. */
  path: string;
  log: string;
  /** Reasons that work would not continue after a reboot, each with its remedy. Empty if it is not installed. */
  problems: string[];
}

const getLogPath = (env: Environment): string => join(getFormanHome(env), 'service.log');

/** Each FORMAN_HOME has its own service. */
function openServiceManager(env: Environment): ServiceManager {
  const home = getFormanHome(env);
  const name = home === getFormanHome({ HOME: env.HOME }) ? 'forman' : `forman-${computeDigest(home)}`;
  if (process.platform === 'linux') return createSystemdManager(name, env);
  if (process.platform === 'darwin') return createLaunchdManager(name, env);
  throw new UserError('no_service_manager', `There is no service for ${process.platform}. Use Linux, WSL 2 or macOS.`);
}

function buildServiceDefinition(env: Environment): ServiceDefinition {
  return {
    // Found on PATH, because a package manager deletes the versioned path of Node.js when it upgrades.
    argv: ['/usr/bin/env', 'node', getBuiltFilePath('forman.cjs'), 'service', 'start'],
    env: selectStoredVariables(env),
    logPath: getLogPath(env),
  };
}

async function findServiceProblems(
  manager: ServiceManager,
  definitionText: string,
  env: Environment,
): Promise<string[]> {
  const [managerProblem, credentials] = await Promise.all([manager.findProblem(), findUnavailableCredentials(env)]);
  const program = getBuiltFilePath('forman.cjs');
  return [
    managerProblem,
    !manager.startsScript(definitionText, program) &&
      `The service starts another installation of forman. Run \`forman service install\` to use ${program}.`,
    credentials.length > 0 &&
      `The service would start without ${credentials.join(', ')}, which only this shell sets. Set each in ${getUserEnvFilePath(env)}, or in your shell's profile.`,
  ].filter((problem) => typeof problem === 'string');
}

export async function getServiceStatus(env: Environment): Promise<ServiceStatus> {
  const manager = openServiceManager(env);
  const definitionText = readText(manager.path);
  return {
    installed: definitionText !== null,
    manager: manager.kind,
    path: manager.path,
    log: getLogPath(env),
    problems: definitionText === null ? [] : await findServiceProblems(manager, definitionText, env),
  };
}

/** Makes `forman service start` run at each login. Replaces an earlier definition, and starts nothing now. */
export async function installService(env: Environment): Promise<ServiceStatus> {
  assertNotAgent(env);
  const manager = openServiceManager(env);
  const wasInstalled = existsSync(manager.path);
  // The manager opens the log before it starts the program.
  mkdirSync(getFormanHome(env), { recursive: true, mode: 0o700 });
  writeText(manager.path, manager.formatDefinition(buildServiceDefinition(env)), { mode: 0o600, durable: true });
  try {
    await manager.enable();
  } catch (error) {
    if (!wasInstalled) rmSync(manager.path);
    throw error;
  }
  return getServiceStatus(env);
}

/** Leaves a running engine running. */
export async function uninstallService(env: Environment): Promise<ServiceStatus> {
  assertNotAgent(env);
  const manager = openServiceManager(env);
  if (existsSync(manager.path)) await manager.disable();
  rmSync(manager.path, { force: true });
  return getServiceStatus(env);
}

export const SERVICE_OPERATIONS = { install: installService, uninstall: uninstallService, status: getServiceStatus };
export type ServiceAction = keyof typeof SERVICE_OPERATIONS;
