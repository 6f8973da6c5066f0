import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import which from 'which';
import { createClaudeEnvironment, type Reply } from './server.js';

export const DUMMY_API_KEY = 'dummy-key-for-tests';

/** Configures a real agent program to use the scripted model. */
export interface AgentProgram {
  installed: boolean;
  model: string;
  /** Tests must start the program with this environment: it has no real credentials and points only at `url`. */
  createEnvironment(url: string, home: string): Record<string, string>;
  createShellReply(command: string): Reply;
  /** Returns calls of the program's own file tools, where it has them. */
  createFileReplies?(readPaths: string[], writePaths: string[]): Reply[];
  createAnswerReply(answer: unknown): Reply;
}

function writeFileWithParents(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const isOnPath = (name: string) => which.sync(name, { nothrow: true }) !== null;
const createBaseEnvironment = (home: string) => ({ PATH: process.env.PATH ?? '/usr/bin:/bin', HOME: home });
const createTextAnswerReply = (answer: unknown): Reply => ({
  text: `That is all.\n\`\`\`json\n${JSON.stringify(answer)}\n\`\`\``,
});

const createFileReplyFactory =
  (readTool: string, writeTool: string, pathField: string) =>
  (readPaths: string[], writePaths: string[]): Reply[] => [
    ...readPaths.map((path) => ({ tool: readTool, input: { [pathField]: path } })),
    ...writePaths.map((path) => ({ tool: writeTool, input: { [pathField]: path, content: 'written\n' } })),
  ];

const formatCodexSettings = (url: string) => `
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }
features = { plugins = false, apps = false, shell_snapshot = false }
[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`;

export const AGENT_PROGRAMS = {
  claude: {
    installed: true,
    model: 'claude-sonnet-4-5',
    createEnvironment: (url, home) => ({ ...createClaudeEnvironment(url, home), CLAUDE_CODE_MAX_RETRIES: '0' }),
    createShellReply: (command) => ({ tool: 'Bash', input: { command } }),
    createFileReplies: createFileReplyFactory('Read', 'Write', 'file_path'),
    createAnswerReply: (answer) => ({ answer }),
  },
  codex: {
    installed: isOnPath('codex'),
    model: 'scripted',
    createEnvironment(url, home) {
      writeFileWithParents(join(home, '.codex', 'config.toml'), formatCodexSettings(url));
      // Codex does not create its sandbox if HOME is inside the temporary directory.
      mkdirSync(join(home, 'tmp'), { recursive: true });
      return { ...createBaseEnvironment(home), TMPDIR: join(home, 'tmp'), OPENAI_API_KEY: DUMMY_API_KEY };
    },
    createShellReply: (cmd) => ({ tool: 'exec_command', input: { cmd, login: false } }),
    // Codex applies a patch itself when a command is `apply_patch`, and has no tool that reads text.
    createFileReplies: (_, writePaths) =>
      writePaths.map((path) => ({
        tool: 'exec_command',
        input: { cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+written\n*** End Patch\nEOF` },
      })),
    createAnswerReply: createTextAnswerReply,
  },
  gemini: {
    installed: isOnPath('gemini'),
    model: 'scripted',
    createEnvironment(url, home) {
      const settings = {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        tools: { useRipgrep: false },
        security: { auth: { selectedType: 'gemini-api-key' } },
      };
      writeFileWithParents(join(home, '.gemini', 'settings.json'), JSON.stringify(settings));
      return { ...createBaseEnvironment(home), GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_API_KEY };
    },
    createShellReply: (command) => ({ tool: 'run_shell_command', input: { command } }),
    createFileReplies: createFileReplyFactory('read_file', 'write_file', 'file_path'),
    createAnswerReply: createTextAnswerReply,
  },
  opencode: {
    installed: isOnPath('opencode'),
    model: 'anthropic/claude-sonnet-4-5',
    createEnvironment: (url, home) => ({
      ...createBaseEnvironment(home),
      ANTHROPIC_API_KEY: DUMMY_API_KEY,
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        enabled_providers: ['anthropic'],
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
      }),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    }),
    createFileReplies: createFileReplyFactory('read', 'write', 'filePath'),
    createShellReply: (command) => ({ tool: 'bash', input: { command, description: command } }),
    createAnswerReply: createTextAnswerReply,
  },
  copilot: {
    installed: isOnPath('copilot'),
    model: 'claude-sonnet-4-5',
    createEnvironment: (url, home) => ({
      ...createBaseEnvironment(home),
      COPILOT_PROVIDER_TYPE: 'anthropic',
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_API_KEY: DUMMY_API_KEY,
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
    }),
    createShellReply: (command) => ({ tool: 'bash', input: { command, description: command } }),
    createAnswerReply: createTextAnswerReply,
  },
  pi: {
    installed: isOnPath('pi') && isOnPath('pi-acp'),
    model: 'anthropic/claude-sonnet-4-6',
    createEnvironment(url, home) {
      const configDirectory = join(home, '.pi', 'agent');
      writeFileWithParents(
        join(configDirectory, 'models.json'),
        JSON.stringify({ providers: { anthropic: { baseUrl: url } } }),
      );
      writeFileWithParents(
        join(configDirectory, 'settings.json'),
        JSON.stringify({ retry: { maxRetries: 1, baseDelayMs: 1 } }),
      );
      // pi-acp queries npm for the latest pi version at every start.
      return {
        ...createBaseEnvironment(home),
        ANTHROPIC_API_KEY: DUMMY_API_KEY,
        PI_OFFLINE: '1',
        PI_TELEMETRY: '0',
        npm_config_offline: 'true',
      };
    },
    createShellReply: (command) => ({ tool: 'bash', input: { command } }),
    createAnswerReply: createTextAnswerReply,
  },
} satisfies Record<string, AgentProgram>;
