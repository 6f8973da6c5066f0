import { userInfo } from 'node:os';
import { join } from 'node:path';
import { build, parse } from 'plist';
import { type Environment, getUserHome } from '../../config/paths.js';
import { createEnableError, RETRY_DELAY_SECONDS, runManagerCommand, type ServiceManager } from './service-manager.js';

export function createLaunchdManager(label: string, env: Environment): ServiceManager {
  const domain = `gui/${userInfo().uid}`;
  return {
    kind: 'launchd',
    // launchd loads every file in this directory at login.
    path: join(getUserHome(env), 'Library', 'LaunchAgents', `${label}.plist`),
    formatDefinition: ({ argv, env: variables, logPath }) =>
      build({
        Label: label,
        ProgramArguments: argv,
        EnvironmentVariables: variables,
        StandardOutPath: logPath,
        StandardErrorPath: logPath,
        RunAtLoad: true,
        KeepAlive: { SuccessfulExit: false },
        ThrottleInterval: RETRY_DELAY_SECONDS,
        // The engine outlives the program that starts it.
        AbandonProcessGroup: true,
        // Otherwise launchd throttles the CPU and I/O of builds and checks.
        ProcessType: 'Interactive',
      }),
    startsScript: (text, scriptPath) => JSON.stringify(parse(text)).includes(JSON.stringify(scriptPath)),
    async enable() {
      const { succeeded, output } = await runManagerCommand(['launchctl', 'enable', `${domain}/${label}`], env);
      if (!succeeded) throw createEnableError('launchd', output);
    },
    async disable() {
      await runManagerCommand(['launchctl', 'bootout', `${domain}/${label}`], env);
    },
    async findProblem() {
      const { output } = await runManagerCommand(['launchctl', 'print-disabled', domain], env);
      const isDisabled = ['disabled', 'true'].some((state) => output.includes(`"${label}" => ${state}`));
      return isDisabled ? `${label} is disabled. Run \`forman service install\`.` : null;
    },
  };
}
