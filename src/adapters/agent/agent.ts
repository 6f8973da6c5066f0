import type { ConversationState } from '../../domain/conversation/conversation.js';
import type { Diagnosis } from '../../domain/diagnosis.js';
import type { OutageCause } from '../../domain/dispatch/model-health.js';
import type { Tokens } from '../../domain/spending/tokens.js';
import type { Role } from '../../domain/task/role.js';
import type { SentMessageKind } from '../../domain/task/session-record.js';
import type { AgentAttachments } from '../attachments/store.js';
import type { Command, Sandbox } from '../sandbox/sandbox.js';

/** A message from the user to a session that is running. */
export interface AgentMessage {
  text: string;
  /** The adapter calls it once the message is part of a request to the model, and before it saves an outcome. */
  onDelivered(): void;
}

/** An earlier session's conversation, which the adapter forks. If it cannot, it starts cold with the complete prompt. */
export interface Continuation {
  /** The `scratchDirectory` of the earlier session. The adapter only reads it. */
  scratchDirectory: string;
  /** The role of the session that started the conversation. */
  firstRole: Role;
  /** Precedes the prompt. */
  preface: string;
  /** The sections of the prompt that the conversation already has. */
  knownSections: string[];
}

export interface AgentRequest {
  role: Role;
  ticket: { id: string; title: string; description: string } | null;
  subtask: { id: string; goal: string; files: string[] } | null;
  attempt: number;
  prompt: string;
  /** The section of `prompt` with the user's feedback. The agent gets it even if a template replaces `prompt`. */
  feedbackSection?: string;
  /** `runAgent` names them in the prompt and exposes them in the sandbox. The adapter sends their images. */
  attachments?: AgentAttachments;
  /** JSON Schema of the answer. The caller validates the answer; the adapter only extracts it. */
  schema: Record<string, unknown>;
  /** Replaces `schema` for a program whose cache a changed schema invalidates. It accepts other roles' answers too. */
  conversationSchema?: Record<string, unknown> | undefined;
  /** Returns the validation error for `answer`, or null. Adapters use it to request a corrected answer. */
  validateAnswer?(answer: unknown): string | null;
  cwd: string;
  /** Lists the files of the commit that is checked out in `cwd`. */
  listTrackedPaths?(): Promise<string[]>;
  /** The complete environment. Includes the process marker that the caller uses to kill all descendants. */
  env: Record<string, string>;
  /** The user's variables, including secrets. Only for the adapter's own connections and unconfined processes. */
  hostEnv?: Record<string, string | undefined>;
  /** The sandbox of `cwd`. The adapter runs the program, or every command that it starts, through `wrap`. */
  sandbox: Sandbox;
  /** Returns the values that the adapter must not write to `scratchDirectory`. */
  getSecrets(): string[];
  /** A private directory that survives a crash and is reused when an interrupted session runs again. */
  scratchDirectory: string;
  /** A UUID for this session. */
  sessionId: string;
  /** True if this session was interrupted in the same `cwd`. The adapter resumes it if possible, else restarts it. */
  resume: boolean;
  continuation?: Continuation | undefined;
  /** Called when the session's conversation starts, is replaced or grows. */
  onConversation?(state: ConversationState): void;
  maxTurns: number;
  /** The cost limit of this call, excluding what the session cost before an interruption. */
  budgetUsd: number;
  /** On abort, the adapter stops the agent immediately and resolves with any outcome. */
  signal: AbortSignal;
  /** Called whenever the agent makes progress. `text` is an optional line for the activity log. */
  onActivity(text?: string): void;
  /**
   * Reports the cumulative session cost, including interrupted runs. Called on every increase, so that a crash loses
   * little cost data. `estimated` is true if the cost was computed from token counts.
   */
  onCost(usd: number, estimated?: boolean): void;
  /** Reports the cumulative tokens of this call alone, on every increase. Not called if they are unknown. */
  onTokens?(tokens: Tokens, estimated?: boolean): void;
  /** Called with the exact `text` of each message that is sent to the agent. */
  onMessageSent?(kind: SentMessageKind, text: string): void;
  /** Called when the session's model has responded to a request, which shows that its service is available. */
  onModelResponse?(): void;
  /** For an agent with `acceptsMessages`. Calls `listener` with each message, until the returned function is called. */
  subscribeToMessages?(listener: (message: AgentMessage) => void): () => void;
}

/** An error that may affect every request to the model service. `reason` includes the remedy and `detail`. */
export interface AgentOutage {
  kind: 'outage';
  cause: OutageCause;
  reason: string;
  /** The service's own message. */
  detail: string;
}

export type AgentOutcome =
  /** `answer` is undefined if the agent produced no parsable answer. `denials` describes what the sandbox denied. */
  | { kind: 'answered'; answer?: unknown; denials?: string }
  | { kind: 'failed'; reason: string; limit?: 'turns' | 'budget' }
  /** A usage limit. `retryAt` is in epoch milliseconds. */
  | { kind: 'limited'; retryAt: number }
  | AgentOutage
  /** Needs user action: a missing program or invalid settings. `reason` includes the remedy. */
  | { kind: 'unavailable'; reason: string };

/** Asks for an agent's own terminal interface on an existing conversation. `cwd` differs from the conversation's. */
export interface InteractiveRequest
  extends Pick<AgentRequest, 'role' | 'cwd' | 'env' | 'hostEnv' | 'sandbox' | 'scratchDirectory' | 'attachments'> {
  conversation: { id: string; scratchDirectory: string };
  /** Tells the agent that the developer is present, and where the files are now. */
  instructions: string;
}

/** A command to run in `cwd` with the user's terminal. It loads no settings, hooks or MCP servers from there. */
export interface InteractiveCommand extends Command {
  /** Call it when the process has exited. */
  release(): void;
}

export interface AgentOptions {
  /** The user's checkout. Relative program paths are resolved against it. */
  root: string;
  model?: string | undefined;
  executable?: string | undefined;
  /** USD per million tokens, for a program that does not report its cost. */
  price?: { input: number; output: number } | undefined;
}

export interface Agent {
  readonly name: string;
  /** Matches the names of the agent's credential variables, which are exempt from secret filtering. */
  readonly credentialPattern: RegExp | null;
  /** True if read-only roles get no write tools, so that the worktree need not be checked for changes. */
  readonly enforcesReadOnly?: boolean;
  /** Where the agent can continue an earlier session's conversation. If absent, every session starts cold. */
  readonly continuationScope?: 'anyDirectory' | 'sameDirectory' | undefined;
  /** True if a running session takes messages. Any other agent is restarted to receive one. */
  readonly acceptsMessages?: boolean;
  /** Returns the reason that the agent cannot start, with the remedy, or null. Makes no model call. */
  findStartupError(env: Record<string, string>, cwd: string): Promise<string | null>;
  run(request: AgentRequest): Promise<AgentOutcome>;
  /** Absent if the program cannot continue a conversation in a terminal. Throws if it cannot start. */
  openInteractive?: ((request: InteractiveRequest) => Promise<InteractiveCommand>) | undefined;
  /** Returns the outcome saved in `scratchDirectory` by a session that ended while the worker was down, or null. */
  recoverOutcome(scratchDirectory: string): Promise<AgentOutcome | null>;
  /** Checks the program and its credentials for `forman doctor`, which reports on `sandbox` itself. Makes no model call. */
  diagnose(env: Record<string, string>, sandbox: Sandbox): Promise<Diagnosis[]>;
}
