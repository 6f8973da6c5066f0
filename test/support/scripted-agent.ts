import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { toHostPid } from './sandbox.js';

/** One invocation of the agent program. Its methods execute in that process and never settle after it has exited. */
export interface AgentCall {
  role: string;
  ticket: { id: string; title: string; description: string };
  subtask: { id: string; goal: string; files: string[] };
  attempt: number;
  prompt: string;
  attachments?: string[];
  /** The pid outside the sandbox. */
  pid: number;
  /** Translates the pid of one of this agent's running child processes to its pid outside the sandbox. */
  toHostPid(pid: number): number;
  cwd: string;
  env: Record<string, string>;
  /** True once the script has returned its result. */
  answered: boolean;
  alive: boolean;
  write(path: string, text: string): Promise<void>;
  runShell(command: string): Promise<{ code: number; stdout: string; stderr: string }>;
  printLine(line: string): Promise<void>;
  exit(code: number): Promise<never>;
}

/** Returns the agent's result: an object, which is printed as JSON, or a string, which is printed verbatim. */
export type AgentScript = (call: AgentCall) => unknown;

/** Writes each file in `subtask.files`, or `<subtask id>.txt` if the list is empty. */
export const writeDeclaredFiles = async (call: AgentCall) => {
  const { id, files } = call.subtask;
  for (const path of files.length > 0 ? files : [`${id}.txt`]) await call.write(path, `${id}\n`);
  return { status: 'done', summary: `Log of ${id}.` };
};

/** Returns a planner script. In `('a', 'b', 'c:1,2')`, c depends on tasks 1 and 2. Each declares `<ticket>/<name>.txt`. */
export const createPlanScript =
  (...tasks: string[]) =>
  ({ ticket }: AgentCall) => ({
    subtasks: tasks.map((task) => {
      const [name, dependencies] = task.split(':');
      return {
        goal: name,
        files: [`${ticket.id}/${name}.txt`],
        depends_on: dependencies?.split(',').map(Number) ?? [],
      };
    }),
  });

export const hangForever = () => new Promise<never>(() => {});

const DEFAULT_SCRIPTS: Record<string, AgentScript> = {
  plan: createPlanScript('a'),
  build: writeDeclaredFiles,
  fix: writeDeclaredFiles,
  review: () => ({ verdict: 'approve' }),
};

export async function startScriptedAgent() {
  let scripts = { ...DEFAULT_SCRIPTS };
  const calls: AgentCall[] = [];
  /** Errors thrown by scripts, such as failed assertions. */
  const errors: unknown[] = [];
  const sockets = new Set<Socket>();

  async function handleConnection(socket: Socket) {
    const lines = createInterface({ input: socket })
      .on('error', () => {})
      [Symbol.asyncIterator]();
    const readMessage = async () => {
      const line = await lines.next().catch(() => ({ done: true, value: '' }));
      return line.done ? hangForever() : JSON.parse(line.value);
    };
    const sendInstruction = (message: object) => {
      socket.write(`${JSON.stringify(message)}\n`);
      return readMessage();
    };
    const { request, pid, pidNamespace, ...process } = await readMessage();
    const call: AgentCall = {
      ...request,
      ...process,
      pid: toHostPid(pid, pidNamespace),
      toHostPid: (childPid) => toHostPid(childPid, pidNamespace),
      answered: false,
      alive: true,
      write: (path, text) => sendInstruction({ write: path, text }),
      runShell: (command) => sendInstruction({ sh: command }),
      printLine: (line) => sendInstruction({ print: line }),
      exit: (code) => sendInstruction({ exit: code }),
    };
    socket.on('close', () => Object.assign(call, { alive: false }));
    calls.push(call);
    try {
      const script = scripts[call.role];
      if (!script) throw new Error(`The test has no script for the role "${call.role}".`);
      const result = await script(call);
      call.answered = true;
      await call.printLine(typeof result === 'string' ? result : JSON.stringify(result));
      await call.exit(0);
    } catch (error) {
      errors.push(error);
      await call.exit(1);
    }
  }

  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    void handleConnection(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const program = fileURLToPath(new URL('scripted-agent-program.cjs', import.meta.url));
  const { port } = server.address() as AddressInfo;
  return {
    settings: { kind: 'command', command: [process.execPath, program, String(port)] },
    /** The `sandbox.hosts` entry through which the program reaches this server. */
    host: `127.0.0.1:${port}`,
    errors,
    /** Restores the default scripts and clears the recorded calls. */
    reset() {
      scripts = { ...DEFAULT_SCRIPTS };
      calls.length = 0;
    },
    on(role: string, script: AgentScript) {
      scripts[role] = script;
    },
    /** Returns the calls whose role, sub-task id or sub-task goal equals `filter`, or all calls without it. */
    getCalls: (filter?: string) =>
      calls.filter((call) => !filter || [call.role, call.subtask?.id, call.subtask?.goal].includes(filter)),
    stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
