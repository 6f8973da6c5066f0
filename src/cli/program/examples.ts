/** A command line, and what it is for. */
export type Example = [line: string, purpose: string];

export const FIRST_STEPS: Example[] = [
  ['forman demo', 'see it work, with no account'],
  ['forman doctor', 'see what is missing here'],
  ['forman push "the form forgets the email"', 'talk it into a ticket'],
  ['forman pull', 'take it to a pull request'],
  ['forman pull --help', 'each command has examples'],
];

/** A command shows the lines that start with its name. The first is its pattern after a mistake. */
const EXAMPLES: Example[] = [
  ['forman push "the form forgets the email"', 'talk it into a ticket'],
  ['forman push --yes --type quick "fix the 404"', 'no talk, and no planning'],
  ['forman push --dry-run < notes.md', 'only show the draft'],
  ['forman pull T-1', 'this ticket; resumes it if it is halted'],
  ['forman pull', 'the next one that is ready'],
  ['forman pull --all --stack', 'the whole backlog, dependants included'],
  ['forman watch --stack', 'work tickets as they become ready'],
  ['forman watch --stop', 'start no more'],
  ['forman plan new "export to CSV"', 'an interview, then a plan'],
  ['forman plan import docs/export.md', 'a plan that you wrote'],
  ['forman plan validate export', 'is it sound?'],
  ['forman plan review export', 'does it fit the code?'],
  ['forman plan show export', 'how far is it?'],
  ['forman plan run export', 'work it'],
  ['forman plan sync push export', 'file its tickets'],
  ['forman plan cancel export', 'give up'],
  ['forman plan archive export', 'put it away'],
  ['forman status T-1', 'its sub-tasks, their cost and what it needs'],
  ['forman status', 'every run'],
  ['forman next', 'what `forman pull` would take'],
  ['forman next --stack', 'counting blockers that await review as met'],
  ['forman inbox', 'what happened overnight'],
  ['forman logs T-1', 'so far'],
  ['forman logs T-1 --follow', 'as it happens'],
  ['forman board', 'open it'],
  ['forman board --port 8000 --no-open', 'for a tunnel from another machine'],
  ['forman resume T-1 --note "use the staging key"', 'with what it lacked'],
  ['forman resume T-1 --budget 40', 'with $40 in all'],
  ['forman answer T-1:1 "use the staging key"', 'ids are in `forman inbox`'],
  ['forman answer T-1:1 2', 'its second option'],
  ['forman feedback T-1 "also cover the mobile client"', 'one more round'],
  ['forman pause T-1', '`forman resume T-1` carries on'],
  ['forman cancel T-1', '`forman pull T-1` starts afresh'],
  ['forman done T-1', 'after you have merged its branch'],
  ['forman learn T-1', 'propose one for this ticket'],
  ['forman learn undo T-1', 'cancel the one that was filed'],
  ['forman demo', 'one ticket, in the terminal'],
  ['forman demo --board', 'a backlog, in the browser'],
  ['forman init', 'Linear; local tickets need no setting up'],
  ['forman init --tracker jira', 'Jira Cloud'],
  ['forman doctor', 'before the first run in a repository'],
  ['forman jira login --paste', 'on a machine with no browser'],
  ['forman jira status', 'does the sign-in work?'],
  ['forman jira logout', 'forget it'],
  ['forman skills install', 'for Claude Code'],
  ['forman skills install --harness all --project', 'for the whole team'],
  ['forman mcp --repo ~/code/app', "as the command in an agent's MCP settings"],
  ['forman completion bash >> ~/.bashrc', 'or zsh, or fish'],
  ['forman up', 'carry on after `forman down` or a reboot'],
  ['forman down', 'in every repository; `forman up` carries on'],
  ['forman ui T-1', "this run's history"],
  ['forman ui --no-open', 'the address of all runs'],
  ['forman worker', 'under systemd, or in a container'],
  ['forman move T-1', 'when its machine is gone for good'],
  ['forman gc', 'safe while runs are working'],
];

/** `name` is a command's whole name, such as `forman plan run`. */
export function examplesOf(name: string): Example[] {
  return EXAMPLES.filter(([line]) => `${line} `.startsWith(`${name} `));
}
