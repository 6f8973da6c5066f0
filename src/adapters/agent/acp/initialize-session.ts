import {
  type ClientConnection,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import type { DialogueListener } from '../dialogue/dialogue.js';
import { toApiError } from './errors.js';

/** Loads the interrupted session if the program supports that, else creates one. */
export async function initializeSession(
  agent: ClientConnection['agent'],
  cwd: string,
  listener: DialogueListener,
  model: string | undefined,
): Promise<{ sessionId: string; acceptsImages: boolean }> {
  const { agentCapabilities } = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION });
  const sessionParams = { cwd, mcpServers: [] };
  const previousSessionId = agentCapabilities?.loadSession ? listener.getConversationId() : null;
  const loadSession = async (id: string): Promise<NewSessionResponse> => ({
    ...(await agent.request('session/load', { ...sessionParams, sessionId: id })),
    sessionId: id,
  });
  const createSession = (): Promise<NewSessionResponse> => agent.request('session/new', sessionParams);
  const { sessionId, configOptions } = await (previousSessionId
    ? loadSession(previousSessionId).catch(createSession)
    : createSession());
  listener.onConversationStarted(sessionId);
  if (model) {
    const configId = configOptions?.find(({ category }) => category === 'model')?.id ?? 'model';
    await agent.request('session/set_config_option', { sessionId, configId, value: model }).catch((error: unknown) => {
      if (!(error instanceof RequestError)) throw error;
      throw new RequestError(404, `it did not accept the model "${model}" (${toApiError(error).message})`);
    });
  }
  return { sessionId, acceptsImages: agentCapabilities?.promptCapabilities?.image === true };
}
