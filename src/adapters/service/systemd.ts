import { join } from 'node:path';
import { type Environment, getUserHome } from '../../config/paths.js';
import {
  createEnableError,
  type ManagerCommandResult,
  RETRY_DELAY_SECONDS,
  runManagerCommand,
  type ServiceDefinition,
  type ServiceManager,
} from './service-manager.js';

/** systemd expands `%` specifiers in every setting used here. */
const escapeSpecifiers = (text: string): string => text.replaceAll('%', '%%');

/** JSON's string escapes are a subset of the C escapes that systemd accepts inside double quotes. */
const quoteWord = (word: string): string => escapeSpecifiers(JSON.stringify(word));

/** systemd also expands `$` variables in a command line. */
const quoteArgument = (word: string): string => quoteWord(word.replaceAll('$', () => '$$'));

function formatUnit({ argv, env, logPath }: ServiceDefinition): string {
  return [
    '[Unit]',
    'Description=forman: continue open runs and watched backlogs',
    '',
    '[Service]',
    'Type=oneshot',
    'RemainAfterExit=yes',
    `ExecStart=${argv.map(quoteArgument).join(' ')}`,
    ...Object.entries(env).map(([name, value]) => `Environment=${quoteWord(`${name}=${value}`)}`),
    `StandardOutput=append:${escapeSpecifiers(logPath)}`,
    'StandardError=inherit',
    // A failure in one repository must not kill the workers that started for the others.
    'KillMode=process',
    'Restart=on-failure',
    `RestartSec=${RETRY_DELAY_SECONDS}`,
    '',
    '[Install]',
    'WantedBy=default.target',
    '',
  ].join('\n');
}

export function createSystemdManager(name: string, env: Environment): ServiceManager {
  const unit = `${name}.service`;
  const runSystemctl = (...args: string[]): Promise<ManagerCommandResult> =>
    runManagerCommand(['systemctl', '--user', ...args], env);
  return {
    kind: 'systemd',
    path: join(env.XDG_CONFIG_HOME || join(getUserHome(env), '.config'), 'systemd', 'user', unit),
    formatDefinition: formatUnit,
    startsScript: (text, scriptPath) => text.includes(quoteArgument(scriptPath)),
    async enable() {
      // `enable` also reloads the unit files.
      const { succeeded, output } = await runSystemctl('enable', unit);
      if (!succeeded) throw createEnableError('systemd', output);
    },
    async disable() {
      await runSystemctl('disable', unit);
      // Cancels a pending retry.
      await runSystemctl('stop', unit);
    },
    async findProblem() {
      const [manager, enabled] = await Promise.all([
        runSystemctl('show-environment'),
        runSystemctl('is-enabled', unit),
      ]);
      if (!manager.succeeded)
        return 'No systemd user manager is running, so nothing starts the service. Enable systemd for your account, or add `forman service start` to your own start-up script.';
      return enabled.succeeded ? null : `${unit} is disabled. Run \`forman service install\`.`;
    },
  };
}
