import { type Command, Option } from 'commander';
import { createLazyAction } from './lazy-action.js';
import { parsePort } from './options.js';

export function registerSetupCommands(program: Command): void {
  program.commandsGroup('Set up:');
  program
    .command('demo')
    .description('work a ticket in a sample repository; needs no account')
    .addOption(new Option('--agent <kind>', 'who writes the code').choices(['scripted', 'claude']).default('scripted'))
    .option('--keep', 'keep the engine and its UI running until Ctrl-C')
    .option('--board', 'work several tickets, and show them on the board')
    .option('--no-open', "only print the board's address")
    .action(createLazyAction(async () => (await import('../demo/demo.js')).runDemo));
  program
    .command('init')
    .description('save your Linear API key, or set up the tracker that --tracker names')
    .option('--force', 'replace a saved key')
    .action(createLazyAction(async () => (await import('../commands/init.js')).runInitCommand));
  program
    .command('trust')
    .description("review and approve what this repository's settings run and grant")
    .option('-y, --yes', 'approve without asking')
    .addOption(new Option('--revoke', 'withdraw the approval').conflicts('yes'))
    .action(createLazyAction(async () => (await import('../commands/trust.js')).runTrustCommand));
  program
    .command('doctor')
    .description('check the tracker, repository, agent, code host and engine')
    .action(createLazyAction(async () => (await import('../commands/doctor.js')).runDoctorCommand));
}

export function registerJiraCommands(program: Command): void {
  const jira = program.command('jira').description('sign in to Jira Cloud, check the sign-in, or forget it');
  const loadHandlers = () => import('../commands/jira.js');
  jira
    .command('login')
    .description('sign in with OAuth')
    .option('--no-open', 'only print the address of the consent page')
    .option('--port <port>', "the port of your app's callback URL", parsePort, 8976)
    .option('--paste', 'approve on any machine, and paste back the address that the browser lands on')
    .action(createLazyAction(async () => (await loadHandlers()).runJiraLoginCommand));
  jira
    .command('status')
    .description('show the site and the account, and try the filter')
    .action(createLazyAction(async () => (await loadHandlers()).showJiraStatus));
  jira
    .command('logout')
    .description('delete the saved OAuth tokens')
    .action(createLazyAction(async () => (await loadHandlers()).runJiraLogoutCommand));
}
