import type { Agent, AgentOptions } from '../agent.js';
import { runDialogue } from '../dialogue/dialogue.js';
import { createInstalledAgent } from '../dialogue/installed-agent.js';
import type { AcpPreset } from './presets.js';

/** Creates an agent for a program that implements the Agent Client Protocol (ACP) over stdio. */
export function createAcpAgent(preset: AcpPreset, options: AgentOptions): Agent {
  const { model, price } = options;
  return createInstalledAgent(preset, options, async (launcher, request) => {
    // Imported lazily, so that commands that only locate the program do not load the ACP SDK.
    const { openAcpSession } = await import('./session.js');
    return runDialogue(request, price, launcher, (listener) =>
      openAcpSession({ launcher, preset, model }, request, listener),
    );
  });
}
