import type { Config } from '../../config/config.js';
import type { AgentSettings } from '../../config/schema.js';
import type { Role } from '../../domain/task/role.js';
import { buildConfinedEnv } from '../sandbox/policy/confined-env.js';
import { computeDigest } from '../storage/workspace.js';
import type { Agent } from './agent.js';
import { listRoutes, type RoutingContext, resolveRoute } from './routing.js';

export interface ConfiguredAgent extends Agent {
  /** The key under which a usage limit pauses work. */
  readonly account: string;
  /** The key of an outage: the account and the model. */
  readonly service: string;
  /** Undefined for the program's default. */
  readonly model?: string | undefined;
}

/** The agents that can run one session. */
export interface AgentCandidates {
  primary: ConfiguredAgent;
  /** Used while `primary` is at its usage limit or has an outage. */
  fallback: ConfiguredAgent | null;
}

const selectModel = ({ model, retryModel }: AgentSettings, attempt: number): string | undefined =>
  (attempt > 1 && retryModel) || model;

/** Usage limits are per program and, for opencode and pi, per provider, so the key includes both. */
function getAccountKey(settings: AgentSettings, attempt: number): string {
  const { kind, command = [], executable } = settings;
  const provider = (kind === 'opencode' || kind === 'pi') && selectModel(settings, attempt)?.split('/')[0];
  const parts = [...command, executable, provider].filter(Boolean);
  return parts.length > 0 ? `${kind} ${computeDigest(JSON.stringify(parts), 8)}` : kind;
}

async function createAgent(settings: AgentSettings, root: string, attempt = 1): Promise<Agent> {
  const { kind, command = [], executable, price } = settings;
  const model = selectModel(settings, attempt);
  const options = { root, model, executable, price };
  if (kind === 'command') return (await import('./command/index.js')).createCommandAgent({ command, root });
  if (kind === 'claude') return (await import('./claude/index.js')).createClaudeAgent(options);
  if (kind === 'codex') return (await import('./codex/index.js')).createCodexAgent(options);
  const [{ createAcpAgent }, { createCustomPreset, ACP_PRESETS }] = await Promise.all([
    import('./acp/index.js'),
    import('./acp/presets.js'),
  ]);
  return createAcpAgent(kind === 'acp' ? createCustomPreset(command) : ACP_PRESETS[kind], options);
}

async function detectDefaultAgent(config: Config): Promise<AgentSettings> {
  const { detectAgent, ANY_CREDENTIAL_PATTERN } = await import('./detect-agent.js');
  return detectAgent(buildConfinedEnv(config, { credentialPattern: ANY_CREDENTIAL_PATTERN }));
}

export async function createAgentCandidates(
  context: RoutingContext,
  attempt: number,
  config: Config,
  root: string,
): Promise<AgentCandidates> {
  const { settings } = config;
  const createConfiguredAgent = async (agentSettings: AgentSettings, prefix = ''): Promise<ConfiguredAgent> => {
    const agent = await createAgent(agentSettings, root, attempt);
    const account = prefix + getAccountKey(agentSettings, attempt);
    const model = selectModel(agentSettings, attempt);
    const service = `${account} ${model ?? ''}`.trim();
    return { ...agent, name: prefix + agent.name, account, service, model };
  };
  return {
    primary: await createConfiguredAgent(resolveRoute(settings, context) ?? (await detectDefaultAgent(config))),
    // The prefix gives the fallback its own account key: it may be the same program with another account or model.
    fallback: settings.fallback ? await createConfiguredAgent(settings.fallback, 'fallback ') : null,
  };
}

/** Creates every agent that `roles` can be routed to. `notice` names the auto-detected agent, if one is used. */
export async function createAgentsForRoles(
  roles: readonly Role[],
  config: Config,
  root: string,
): Promise<{ agents: Agent[]; notice: string | null }> {
  const routes = listRoutes(config.settings, roles);
  const agentSettings = routes.includes(undefined) ? await detectDefaultAgent(config) : undefined;
  const resolvedRoutes = routes.flatMap((route) => route ?? agentSettings ?? []);
  return {
    agents: await Promise.all(resolvedRoutes.map((route) => createAgent(route, root))),
    notice: agentSettings
      ? `Using the ${agentSettings.kind} agent. Set "agent" in forman.config.json to choose another.`
      : null,
  };
}
