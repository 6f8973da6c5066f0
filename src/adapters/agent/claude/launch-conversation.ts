import { randomUUID } from 'node:crypto';
import type { Options } from '@anthropic-ai/claude-agent-sdk';
import type { AgentOutcome, AgentRequest } from '../agent.js';
import { buildFollowUpPrompt, describeColdStart, isConversationRejected } from '../continuation.js';
import { createStateContainer } from '../launcher/state-directory.js';
import { type LaunchResult, launchClaude } from './launch.js';
import { type ClaudeSessionRecord, getConversationCost, readClaudeSession } from './session-record.js';
import { getClaudeConfigDirectory } from './sign-in.js';
import { registerTranscript } from './transcripts.js';

type OptionsBuilder = (request: AgentRequest) => Options;

function readOwnRecord({ scratchDirectory, sessionId }: AgentRequest): ClaudeSessionRecord | null {
  const record = readClaudeSession(scratchDirectory);
  return record?.sessionId === sessionId ? record : null;
}

function resumeConversation(
  request: AgentRequest,
  buildOptions: OptionsBuilder,
  record: ClaudeSessionRecord,
): Promise<LaunchResult> {
  const continuation = record.isContinued ? request.continuation : undefined;
  const prompt =
    continuation && !record.isCompacted ? buildFollowUpPrompt(request.prompt, continuation) : request.prompt;
  const launchRequest = { ...request, continuation, prompt };
  const conversation = { resume: record.conversationId, resumeSessionAt: record.resumePoint ?? undefined };
  return launchClaude(launchRequest, { ...buildOptions(launchRequest), ...conversation }, { ...record, outcome: null });
}

/** Starts a conversation with a new id: a fork of `parent`'s, which stays unchanged, or an empty one. */
function startConversation(
  request: AgentRequest,
  buildOptions: OptionsBuilder,
  parent: ClaudeSessionRecord | null,
): Promise<LaunchResult> {
  const { sessionId, scratchDirectory, env } = request;
  const earlierRecord = readOwnRecord(request);
  const conversationId = earlierRecord ? randomUUID() : sessionId;
  const costUsd = earlierRecord?.costUsd ?? 0;
  const configDirectory = getClaudeConfigDirectory(env);
  if (configDirectory)
    registerTranscript(createStateContainer(env, scratchDirectory), { configDirectory, conversationId });
  const continuation = parent ? request.continuation : undefined;
  const prompt = continuation ? buildFollowUpPrompt(request.prompt, continuation) : request.prompt;
  const launchRequest = { ...request, continuation, prompt, resume: false };
  const fork = parent && { resume: parent.conversationId, forkSession: true };
  return launchClaude(
    launchRequest,
    { ...buildOptions(launchRequest), ...fork, sessionId: conversationId },
    {
      sessionId,
      conversationId,
      costUsd,
      costOffsetUsd: (parent ? getConversationCost(parent) : 0) - costUsd,
      isContinued: parent !== null,
      outcome: null,
    },
  );
}

/** Runs Claude in the first conversation that works: the session's own, a fork of an earlier one, or an empty one. */
export async function launchConversation(request: AgentRequest, buildOptions: OptionsBuilder): Promise<AgentOutcome> {
  const record = readOwnRecord(request);
  if (record && request.resume && record.resumePoint !== null) {
    const { outcome, failedAtStartup } = await resumeConversation(request, buildOptions, record);
    if (!failedAtStartup) return outcome;
  }
  const parent = request.continuation && readClaudeSession(request.continuation.scratchDirectory);
  if (parent) {
    const { outcome, failedAtStartup } = await startConversation(request, buildOptions, parent);
    const hasResponse = readOwnRecord(request)?.contextTokens !== undefined;
    if (!failedAtStartup && (hasResponse || !isConversationRejected(outcome, request.signal))) return outcome;
    request.onActivity(describeColdStart(outcome));
  }
  const usesSessionId = readOwnRecord(request) === null;
  const { outcome, failedAtStartup } = await startConversation(request, buildOptions, null);
  // The session's id may be in use. Other startup failures recur.
  return failedAtStartup && usesSessionId ? (await startConversation(request, buildOptions, null)).outcome : outcome;
}
