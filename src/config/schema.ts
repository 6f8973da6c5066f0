import * as z from 'zod';
import { hasTicket, ROLES } from '../domain/task/role.js';
import { DEFAULT_BRANCH_TEMPLATE, findBranchTemplateError } from '../domain/ticket/branch-template.js';
import { TICKET_TYPES, TRACKER_KINDS } from '../domain/ticket/ticket.js';
import { isValidHostEntry } from './host-patterns.js';
import { extractJiraHost, JIRA_SITE_PATTERN } from './jira-site.js';

const createEnumSchema = <const T extends readonly [string, ...string[]]>(values: T) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(values));
const nonEmptyString = z.string().trim().min(1);
/** At most one week, which is well below the maximum timer delay. */
const durationSeconds = z.number().positive().max(604_800);
const usdAmount = z.number().positive();
const repositoryPath = nonEmptyString.refine((path) => !/^[\\/~]|(^|[\\/])\.\.([\\/]|$)/.test(path), {
  error: 'expected a path inside the repository, relative to its root',
});
const hostEntry = nonEmptyString.refine(isValidHostEntry, {
  error: 'expected a host such as "example.com", "*.example.com" or "localhost:5432", with a port from 1 to 65535',
});
const gitRefName = nonEmptyString.regex(/^[^\s-][^\s~^:?*[\\]*$/, { error: 'expected a name that git accepts' });
const branchTemplate = nonEmptyString.superRefine((template, context) => {
  const message = findBranchTemplateError(template);
  if (message) context.addIssue({ code: 'custom', message });
});

const agentSchema = z
  .strictObject(
    {
      kind: createEnumSchema(['claude', 'codex', 'gemini', 'opencode', 'copilot', 'pi', 'acp', 'command']).default(
        'claude',
      ),
      command: z
        .array(z.string())
        .min(1)
        .optional()
        .describe('For kinds "command" and "acp": the program and its arguments'),
      model: nonEmptyString.optional(),
      retryModel: nonEmptyString.optional().describe('A stronger model, for the attempt after a failure'),
      executable: nonEmptyString
        .optional()
        .describe('The program to use instead of the bundled one, or the one on PATH'),
      price: z
        .strictObject({ input: z.number().min(0), output: z.number().min(0) })
        .optional()
        .describe('USD per million tokens, for an agent that reports no cost. Default: 2 and 12'),
    },
    { error: ({ code }) => (code === 'invalid_type' ? 'expected an agent, such as {"kind": "codex"}' : undefined) },
  )
  .refine(({ kind, command }) => (kind === 'command' || kind === 'acp') === (command !== undefined), {
    path: ['command'],
    error:
      '"kind": "command" and "command": ["./my-agent"] go together, as do "acp" and "command"; set both or neither',
  });

const routeSchema = z
  .strictObject({
    label: nonEmptyString.optional(),
    type: createEnumSchema(TICKET_TYPES).optional(),
    roles: z
      .array(
        z.enum(ROLES).refine(hasTicket, { error: 'this role has no ticket to match, so set its agent in "routing"' }),
      )
      .min(1)
      .optional()
      .describe('Default: all'),
    agent: agentSchema,
  })
  .refine(({ label, type }) => label ?? type, { error: 'expected a "label" or a "type" to match tickets by' });

const pollSecondsSchema = z.number().min(0).max(86_400);
const notesSchema = createEnumSchema(['off', 'summary', 'full']);

// `site` and `jql` are required, but may come from different files, so they are checked when Jira is opened.
const jiraSchema = z.strictObject({
  site: z
    .preprocess(
      (value) => (typeof value === 'string' ? extractJiraHost(value) : value),
      z.string().regex(JIRA_SITE_PATTERN, { error: 'expected an Atlassian Cloud host, such as acme.atlassian.net' }),
    )
    .optional(),
  jql: nonEmptyString.optional().describe('The filter. Its ORDER BY is the pick order'),
  project: nonEmptyString
    .regex(/^[A-Z][A-Z0-9_]*$/, { error: "expected a project's key, in capitals" })
    .optional()
    .describe('Where new tickets go. Default: the project that the filter names'),
  newIssueType: nonEmptyString.default('Task'),
  doneWhenField: nonEmptyString
    .regex(/^customfield_\d+$/, { error: "expected a field's id, such as customfield_10050" })
    .optional(),
  transitions: z
    .partialRecord(z.enum(['started', 'review', 'blocked', 'failed', 'shipped', 'withdrawn']), nonEmptyString)
    .prefault({})
    .describe('For each event, the name of a transition or of the status that it leads to'),
  comments: z.boolean().default(true).describe('False stops every comment'),
  moves: z.boolean().default(true).describe('False stops every transition'),
  commentDetail: notesSchema.optional().describe('Default: the "notes" setting, else summary'),
  ownerLabel: nonEmptyString.optional().describe('Default: the general setting'),
  pollSeconds: pollSecondsSchema.optional().describe('How long a listing is reused. Default: the general setting'),
  cloudId: z.guid().optional().describe("For an API token with scopes, if the site's id cannot be looked up"),
});

export const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  tracker: createEnumSchema(TRACKER_KINDS)
    .optional()
    .describe('Default: jira if it is set up, else linear if there is a key, else local'),
  jira: jiraSchema.optional(),
  agent: agentSchema.optional().describe('Default: the first that is installed and signed in'),
  routing: z.partialRecord(z.enum(ROLES), agentSchema).prefault({}).describe('Another agent for a role'),
  routes: z.array(routeSchema).default([]).describe('Another agent for some tickets. The first match wins'),
  fallback: agentSchema.optional().describe('Used while another agent is at its usage limit or has an outage'),
  concurrency: z.int().min(1).max(64).default(4).describe('Maximum concurrent agent sessions'),
  checks: z.array(nonEmptyString).max(20).optional().describe('Shell commands that must pass. Default: detected'),
  hooks: z
    .strictObject({
      setup: z.string().optional().describe('Installs dependencies in a worktree. Default: detected'),
      beforeTask: z.string().default(''),
      afterTask: z.string().default(''),
      afterTicket: z.string().default(''),
      notify: z.string().optional().describe('Runs when a decision is needed. Default: a desktop notification'),
    })
    .prefault({}),
  copyFiles: z.array(repositoryPath).default([]).describe('Ignored files that a worktree needs'),
  passEnv: z
    .array(nonEmptyString)
    .default([])
    .describe('Secret-looking variables that agents, hooks and checks may see'),
  review: z
    .strictObject({ enabled: z.boolean().default(true), rounds: z.int().min(0).max(20).default(3) })
    .prefault({}),
  budget: z
    .strictObject({ ticketUsd: usdAmount.default(25), dayUsd: usdAmount.default(100), planUsd: usdAmount.default(100) })
    .prefault({}),
  pollSeconds: pollSecondsSchema.default(60),
  limits: z
    .strictObject({
      agentSeconds: durationSeconds.default(3600),
      agentIdleSeconds: durationSeconds.default(900),
      commandSeconds: durationSeconds.default(1800),
      commandIdleSeconds: durationSeconds.default(900),
      turns: z.int().min(1).max(10_000).default(100).describe('Doubled for the retry after it is reached'),
      fileMegabytes: z.number().positive().default(10).describe('The largest file to commit, LFS aside'),
      openPullRequests: z
        .int()
        .min(1)
        .default(50)
        .describe('Picking pauses at this many waiting for review or plan approval'),
      restSeconds: durationSeconds.default(600).describe('Idle time after which a waiting run compacts its history'),
    })
    .prefault({}),
  sandbox: z
    .strictObject({
      enabled: z.boolean().default(true),
      unixSockets: z
        .boolean()
        .default(false)
        .describe("Let confined processes reach other programs' Unix sockets, such as Docker's"),
      hosts: z
        .array(hostEntry)
        .default([])
        .describe('Hosts that confined processes may reach, such as "*.example.com" or "localhost:5432"'),
      readable: z.array(nonEmptyString).default([]).describe('Hidden paths that confined processes may read'),
      writable: z
        .array(nonEmptyString)
        .default([])
        .describe('Directories that confined processes may read and write, besides the worktree'),
    })
    .prefault({}),
  remote: gitRefName.optional().describe('Default: origin, or the only remote'),
  pushRemote: gitRefName
    .optional()
    .describe("The remote for tickets' branches. Default: git's remote.pushDefault, else remote"),
  branchTemplate: branchTemplate
    .default(DEFAULT_BRANCH_TEMPLATE)
    .describe('The name of a new branch, from {id}, {ID}, {slug}, {type} and {user}'),
  baseBranch: gitRefName.optional().describe("Default: the remote's default branch"),
  stack: z.boolean().default(false).describe('Start a ticket from the branches of blockers that await review'),
  ticketsDir: repositoryPath.default('.forman/tickets').describe("The local tracker's directory"),
  plansDir: repositoryPath.default('plans').describe('The directory of plans, which is meant to be committed'),
  maxPoints: z.number().positive().default(3).describe('The largest ticket that a plan may have'),
  planApproval: z.boolean().default(false).describe('Build a ticket only after you have approved its plan'),
  waitAtGate: z.boolean().default(false).describe('Start a milestone only once the one before is merged or approved'),
  ownerLabel: nonEmptyString.default('forman-owner').describe("Marks a ticket as a person's own task"),
  shipped: nonEmptyString.optional().describe('The state that a ticket moves to once its pull request is merged'),
  notes: notesSchema
    .optional()
    .describe("Keep the run's record in comments on the ticket. Default: summary on Jira, else off"),
  questionSeconds: durationSeconds
    .optional()
    .describe("After this long, an agent's question takes its recommended answer"),
  followUps: z
    .strictObject({
      auto: z.boolean().default(false).describe('File a follow-up for minor findings without asking'),
      chain: z.boolean().default(false).describe('Let follow-ups have follow-ups'),
    })
    .prefault({}),
});

export type Settings = z.output<typeof settingsSchema>;
export type AgentSettings = z.output<typeof agentSchema>;
