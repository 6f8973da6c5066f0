import { parse as parseShellCommand } from 'shell-quote';
import type * as z from 'zod';
import { isTable } from '../../domain/table.js';
import { DEFAULT_PRICE } from '../default-price.js';
import { type AgentSettings, type Settings, settingsSchema } from '../schema.js';
import { computeScriptDigests, findExternalTarget, findOnSearchPath } from './checkout-paths.js';
import { findTrackedSymlinks } from './tracked-symlinks.js';

export interface RuleContext {
  root: string;
  /** The value of PATH. */
  searchPath: string;
  /** The settings without any repository-level file. */
  userSettings: Settings;
  /** False if the settings, once approved, disable the sandbox. */
  isSandboxEnabled: boolean;
}

/** What the user approves of one setting. */
export interface Grant {
  /** The sensitive part of the setting's value. */
  value: unknown;
  /** What the value refers to on disk, by path: a script's SHA-256 digest, or the real path of a directory. */
  targets?: Record<string, string>;
}

export interface Rule {
  effect: string;
  /** True if removing the setting only withdraws a permission, which needs no approval. */
  isPermission: boolean;
  /** Returns null if this particular `value` is harmless. */
  getGrant(value: unknown, context: RuleContext): Grant | null;
}

type Classification<Value> = Value extends AgentSettings | unknown[] | string | number | boolean
  ? Rule | 'harmless'
  : Classifications<Value>;
/** Requires an entry for every key at every depth, so a setting without a classification is a type error. */
type Classifications<Group> = { [Key in keyof Group]-?: Classification<NonNullable<Group[Key]>> };

const isEmpty = (value: unknown): boolean => value === '' || (Array.isArray(value) && value.length === 0);

function createValueRule(effect: string): Rule {
  return { effect, isPermission: false, getGrant: (value) => (isEmpty(value) ? null : { value }) };
}

function createPermissionRule(
  effect: string,
  isGranting: (value: unknown, context: RuleContext) => boolean = (value) => !isEmpty(value),
): Rule {
  return { effect, isPermission: true, getGrant: (value, context) => (isGranting(value, context) ? { value } : null) };
}

function createBudgetRule(name: keyof Settings['budget']): Rule {
  return createPermissionRule(
    'raises a spending limit above your own',
    (value, { userSettings }) => Number(value) > userSettings.budget[name],
  );
}

export const DIRECTORY_KEYS = ['ticketsDir', 'plansDir'] as const;

export const isDirectoryKey = (key: string): boolean => DIRECTORY_KEYS.some((directoryKey) => directoryKey === key);

/** `depth` is the number of levels below the directory at which forman opens files. */
function createDirectoryRule(depth: number): Rule {
  return {
    effect: 'reads and writes files that are not in the repository',
    isPermission: true,
    getGrant(value, { root }) {
      const directory = String(value).trim();
      const target = findExternalTarget(root, directory);
      const targets = target === null ? findTrackedSymlinks(root, directory, depth) : { [directory]: target };
      return Object.keys(targets).length === 0 ? null : { value, targets };
    },
  };
}

/** Returns the digests of the files in the checkout that `words` name, directly or through PATH. */
function computeCommandDigests(words: string[], { root, searchPath }: RuleContext): Record<string, string> {
  const programs = words.flatMap((word) => (word.includes('/') ? [] : findOnSearchPath(word, searchPath, root)));
  return computeScriptDigests(root, [...words, ...programs]);
}

/** Returns the words of the shell command `command`, except the files that it writes by redirection. */
function listCommandWords(command: string): string[] {
  // Variables are left unexpanded, because the parser throws on a malformed one.
  const tokens = parseShellCommand(command.replaceAll('$', '\\$'));
  return tokens.flatMap((token, index) => {
    const previous = tokens[index - 1];
    const isOutputFile = typeof previous === 'object' && 'op' in previous && previous.op.startsWith('>');
    return typeof token === 'string' && !isOutputFile ? token : [];
  });
}

/** The only hook that runs in the checkout. The others run in a worktree, whose files an agent can change anyway. */
const NOTIFY_RULE: Rule = {
  effect: 'runs a command, which may reach the hosts of its URLs',
  isPermission: false,
  getGrant(value, context) {
    if (isEmpty(value)) return null;
    const words = context.isSandboxEnabled ? [] : listCommandWords(String(value));
    return { value, targets: computeCommandDigests(words, context) };
  },
};

/** Returns the fields of `agent` that need approval, or null if it has none. */
function selectSensitiveFields({ kind, command, executable, price }: AgentSettings): Partial<AgentSettings> | null {
  // A low price makes every spending limit allow more tokens.
  const isUnderpriced = price && (price.input < DEFAULT_PRICE.input || price.output < DEFAULT_PRICE.output);
  const fields = {
    kind,
    command,
    executable,
    price: isUnderpriced ? price : undefined,
    model: undefined,
    retryModel: undefined,
  } satisfies Record<keyof AgentSettings, unknown>;
  return (command ?? executable ?? fields.price) ? fields : null;
}

function createAgentRule(agentsSchema: z.ZodType<AgentSettings[]>): Rule {
  return {
    effect: "chooses an agent's program or price",
    isPermission: false,
    getGrant(value, context) {
      const agents = (agentsSchema.safeParse(value).data ?? []).flatMap((agent) => selectSensitiveFields(agent) ?? []);
      if (agents.length === 0) return null;
      // An `executable` is started outside forman's sandbox, at least to read its version.
      const scripts = agents.flatMap(({ executable, command = [] }) => [
        ...(executable ? [executable] : []),
        ...(context.isSandboxEnabled ? [] : command),
      ]);
      return { value: Array.isArray(value) ? agents : agents[0], targets: computeCommandDigests(scripts, context) };
    },
  };
}

function selectRouteAgent(route: Settings['routes'][number]): AgentSettings {
  const { label: _label, type: _type, roles: _roles, agent, ...unclassified } = route;
  unclassified satisfies Record<string, never>;
  return agent;
}

const AGENT_RULE = createAgentRule(settingsSchema.shape.agent.unwrap().transform((agent) => [agent]));
const COMMAND_RULE = createValueRule('runs a command');
const REMOTE_RULE = createValueRule('chooses the remote that receives your code and credentials');
const JIRA_HOST_RULE = createValueRule('chooses the site that receives your Jira credentials');

const CLASSIFICATIONS: Classifications<Settings> = {
  $schema: 'harmless',
  tracker: 'harmless',
  jira: {
    site: JIRA_HOST_RULE,
    cloudId: JIRA_HOST_RULE,
    jql: 'harmless',
    project: 'harmless',
    newIssueType: 'harmless',
    doneWhenField: 'harmless',
    transitions: {
      started: 'harmless',
      review: 'harmless',
      blocked: 'harmless',
      failed: 'harmless',
      shipped: 'harmless',
      withdrawn: 'harmless',
    },
    comments: 'harmless',
    moves: 'harmless',
    commentDetail: 'harmless',
    ownerLabel: 'harmless',
    pollSeconds: 'harmless',
  },
  agent: AGENT_RULE,
  routing: {
    plan: AGENT_RULE,
    build: AGENT_RULE,
    fix: AGENT_RULE,
    resolve: AGENT_RULE,
    review: AGENT_RULE,
    draft: AGENT_RULE,
    interview: AGENT_RULE,
    architect: AGENT_RULE,
    critic: AGENT_RULE,
  },
  routes: createAgentRule(settingsSchema.shape.routes.transform((routes) => routes.map(selectRouteAgent))),
  fallback: AGENT_RULE,
  concurrency: 'harmless',
  checks: createValueRule('runs commands'),
  hooks: {
    setup: COMMAND_RULE,
    beforeTask: COMMAND_RULE,
    afterTask: COMMAND_RULE,
    afterTicket: COMMAND_RULE,
    notify: NOTIFY_RULE,
  },
  copyFiles: createPermissionRule('copies ignored files to where agents can read them'),
  passEnv: createPermissionRule('passes secret variables to agents, hooks and checks'),
  review: { enabled: 'harmless', rounds: 'harmless' },
  budget: {
    ticketUsd: createBudgetRule('ticketUsd'),
    dayUsd: createBudgetRule('dayUsd'),
    planUsd: createBudgetRule('planUsd'),
  },
  pollSeconds: 'harmless',
  limits: {
    agentSeconds: 'harmless',
    agentIdleSeconds: 'harmless',
    commandSeconds: 'harmless',
    commandIdleSeconds: 'harmless',
    turns: 'harmless',
    fileMegabytes: 'harmless',
    openPullRequests: 'harmless',
    restSeconds: 'harmless',
  },
  sandbox: {
    enabled: createPermissionRule('turns the sandbox off', (value) => value === false),
    unixSockets: createPermissionRule("opens your programs' Unix sockets to the sandbox", (value) => value === true),
    hosts: createPermissionRule('lets the sandbox reach hosts'),
    readable: createPermissionRule('lets the sandbox read hidden paths'),
    writable: createPermissionRule('lets the sandbox write outside the worktree'),
  },
  remote: REMOTE_RULE,
  pushRemote: REMOTE_RULE,
  branchTemplate: 'harmless',
  baseBranch: 'harmless',
  stack: 'harmless',
  ticketsDir: createDirectoryRule(1),
  plansDir: createDirectoryRule(3),
  maxPoints: 'harmless',
  planApproval: 'harmless',
  waitAtGate: 'harmless',
  ownerLabel: 'harmless',
  shipped: 'harmless',
  notes: 'harmless',
  questionSeconds: 'harmless',
  followUps: { auto: 'harmless', chain: 'harmless' },
};

const isRule = (node: unknown): node is Rule => isTable(node) && typeof node.getGrant === 'function';

function listRules(node: unknown, path: string[]): [string, Rule][] {
  if (isRule(node)) return [[path.join('.'), node]];
  return isTable(node) ? Object.entries(node).flatMap(([name, child]) => listRules(child, [...path, name])) : [];
}

/** The rule of each setting that can need approval, by its dotted key. */
export const RULES = new Map(listRules(CLASSIFICATIONS, []));
