import { createAcpAgent } from '../../../../src/adapters/agent/acp/index.js';
import { ACP_PRESETS } from '../../../../src/adapters/agent/acp/presets.js';
import { createClaudeAgent } from '../../../../src/adapters/agent/claude/index.js';
import { createCodexAgent } from '../../../../src/adapters/agent/codex/index.js';
import { AGENT_PROGRAMS } from '../../../support/scripted-model/agent-programs.js';

/** Creates the adapter of the real program `kind`, with a fixed price. */
export function createProgramAgent(kind: keyof typeof AGENT_PROGRAMS, root: string) {
  const options = { root, model: AGENT_PROGRAMS[kind].model, price: { input: 3, output: 15 } };
  if (kind === 'claude') return createClaudeAgent(options);
  return kind === 'codex' ? createCodexAgent(options) : createAcpAgent(ACP_PRESETS[kind], options);
}
