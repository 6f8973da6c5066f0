import { getTrustReport } from '../client/setup/trust.js';
import type { RegisterTool } from './tool.js';

/** There is no tool that approves, because the caller is an agent that the repository's text can steer. */
export function registerTrustTool(registerTool: RegisterTool): void {
  registerTool('trust', {
    description:
      "Shows what this repository's settings would run and grant, and which await approval. Only the user approves them, with `forman trust` or on the board.",
    input: {},
    readOnly: true,
    run: async (_, context) => getTrustReport(context),
  });
}
