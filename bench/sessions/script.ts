import { basename } from 'node:path';
import { toBlocks } from '../../test/support/scripted-model/messages-api.js';
import type { Conversation, Reply } from '../../test/support/scripted-model/server.js';
import type { Scenario, ScriptedTicket, ScriptedWork } from './scenarios.js';

// One policy for both builds: read each file that the work needs, unless the conversation already has it.

type ToolReply = Extract<Reply, { tool: string } | { answer: unknown }>;

interface ToolCall {
  tool: string;
  path: string;
  isError: boolean;
}

function listToolCalls({ body }: Conversation): ToolCall[] {
  const blocks = body.messages.flatMap(({ content }) => toBlocks(content));
  const failedIds = new Set(
    blocks.flatMap((block) => (block.type === 'tool_result' && block.is_error ? block.tool_use_id : [])),
  );
  return blocks.flatMap((block) =>
    block.type === 'tool_use'
      ? { tool: block.name, path: Object(block.input).file_path ?? '', isError: failedIds.has(block.id) }
      : [],
  );
}

function readFirstUnknown(paths: string[], calls: ToolCall[]): ToolReply | null {
  const path = paths.find(
    (candidate) => !calls.some((call) => call.tool === 'Read' && basename(call.path) === basename(candidate)),
  );
  return path ? { tool: 'Read', input: { file_path: path } } : null;
}

const listEditedPaths = ({ edits }: ScriptedWork): string[] => edits.map(({ path }) => path);
const listNeededPaths = (work: ScriptedWork): string[] => [...listEditedPaths(work), ...work.contextPaths];

function plan(ticket: ScriptedTicket, calls: ToolCall[]): ToolReply {
  const subtasks = ticket.tasks.map((task, index) => ({
    goal: task.goal,
    depends_on: index > 0 ? [index] : [],
    files: listEditedPaths(task),
    definition_of_done: [`${task.goal}, with a test where behaviour changes.`],
    notes: `Follow the style of the other functions in ${listNeededPaths(task).join(', ')}.`,
  }));
  return (
    readFirstUnknown([...ticket.tasks.flatMap(listNeededPaths), ...ticket.exploredPaths], calls) ?? {
      answer: { subtasks },
    }
  );
}

function build(ticket: ScriptedTicket, prompt: string, calls: ToolCall[], sessionCalls: ToolCall[]): ToolReply {
  const [, id = '', goal] = /<your_brief>\n(\S+): (.*)/.exec(prompt) ?? [];
  const work = id.includes('.fix') ? ticket.fix : (ticket.tasks.find((task) => task.goal === goal) ?? ticket.tasks[0]);
  if (!work) throw new Error(`The scenario has no work for ${id}: ${prompt}`);
  const lastCall = sessionCalls.at(-1);
  // Claude Code refuses to edit a file that has changed, or moved, since the conversation read it.
  if (lastCall?.tool === 'Edit' && lastCall.isError) return { tool: 'Read', input: { file_path: lastCall.path } };
  const read = readFirstUnknown(listNeededPaths(work), calls);
  if (read) return read;
  const edit = work.edits[sessionCalls.filter(({ tool, isError }) => tool === 'Edit' && !isError).length];
  if (edit)
    return { tool: 'Edit', input: { file_path: edit.path, old_string: edit.oldText, new_string: edit.newText } };
  const testPath = listEditedPaths(work)[0]?.replace(/^src\/(\w+)/, 'test/$1.test');
  if (lastCall?.tool !== 'Bash')
    return { tool: 'Bash', input: { command: `node --test --test-reporter=spec ${testPath}` } };
  return { answer: { status: 'done', summary: `${work.goal}. Ran ${testPath}, which passes.` } };
}

/** A review reads again each file that has changed since its conversation read it. */
function review(
  works: ScriptedWork[],
  finding: string | undefined,
  calls: ToolCall[],
  sessionCalls: ToolCall[],
  changedPaths: string[],
): ToolReply {
  const answer = {
    verdict: finding ? 'changes' : 'approve',
    summary: works.map(({ goal }) => `${goal}.`).join(' '),
    findings: finding ? [{ severity: 'major', summary: finding }] : [],
    criteria: works.map((work) => ({ criterion: work.goal, met: true, evidence: `${listEditedPaths(work)[0]}:1` })),
  };
  return (
    readFirstUnknown(changedPaths, sessionCalls) ??
    readFirstUnknown(works.flatMap(listNeededPaths), calls) ?? { answer }
  );
}

/** Returns the ticket of the conversation's last `<ticket>` section. Undefined for a plan's milestone. */
function findTicket({ tickets }: Scenario, { userText }: Conversation): ScriptedTicket | undefined {
  const title = [...userText.matchAll(/<ticket>\n\S+: (.*)/g)].at(-1)?.[1];
  return tickets.find((ticket) => ticket.title === title);
}

export function createScenarioScript(scenario: Scenario): (conversation: Conversation) => ToolReply {
  const reviewedTickets = new Set<ScriptedTicket | undefined>();
  return (conversation) => {
    const { role, prompt, results } = conversation;
    const ticket = findTicket(scenario, conversation);
    const calls = listToolCalls(conversation);
    const sessionCalls = calls.slice(calls.length - results.length);
    if (ticket && role === 'plan') return plan(ticket, calls);
    if (ticket && role === 'work') return build(ticket, prompt, calls, sessionCalls);
    if (role !== 'review') throw new Error(`The scenario has no script for this session: ${prompt}`);
    const isRepeat = reviewedTickets.has(ticket);
    const works = (ticket ? [ticket] : scenario.tickets).flatMap(({ tasks }) => tasks);
    const newWorks = isRepeat ? [ticket?.fix ?? []].flat() : (ticket?.tasks ?? []);
    const reply = review(
      works,
      isRepeat ? undefined : ticket?.finding,
      calls,
      sessionCalls,
      newWorks.flatMap(listEditedPaths),
    );
    if ('answer' in reply) reviewedTickets.add(ticket);
    return reply;
  };
}
