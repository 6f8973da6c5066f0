import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CLI_PATH } from './test-environment.js';

/** Connects the official client to `forman mcp` for the checkout `root`. */
export async function connectMcpClient(root: string, env: object, cwd = root) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI_PATH, 'mcp', '--repo', root],
      env: { ...env },
      cwd,
    }),
  );
  const call = async (name: string, args: Record<string, unknown> = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: args });
    const [{ text }] = content as { text: string }[];
    return { isError, ...(text.startsWith('{') ? JSON.parse(text) : { text }) };
  };
  return { client, call };
}
