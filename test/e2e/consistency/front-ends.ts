import type { RunView } from '../../../src/domain/run/view.js';
import type { startBoard } from '../../support/board.js';
import type { connectMcpClient } from '../../support/mcp-client.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import type { Action } from './model.js';

export interface ActionRequest {
  action: Action;
  ticket: string;
  /** Only for `pull`. */
  planOnly: boolean;
  /** Only for `skip`. */
  subtask: string;
  /** Only for `answer`. */
  decision?: string;
  option?: string;
  /** Only for `feedback`. MCP takes the same text for a repeated call. */
  text: string;
}

/** Everything that a front end shows of one workspace. */
export interface Reading {
  runs: Record<string, RunView>;
  inbox: { decisions: { id: string }[]; fyi: { id: string }[] };
  reviewQueue: { entries: { ticket: string; verdict: object; cost_usd: number }[] };
  spending: { today_usd: number; tickets: { name: string; usd: number }[] };
}

export interface FrontEnd {
  /** Returns null on success, and otherwise the error message. */
  perform(request: ActionRequest): Promise<string | null>;
  read(tickets: string[]): Promise<Reading>;
}

const indexRuns = (views: RunView[]) => Object.fromEntries(views.map((view) => [view.ticket, view]));

export function createCliFrontEnd({ runCli, runJson }: TestEnvironment): FrontEnd {
  return {
    async perform({ action, ticket, planOnly, subtask, text, decision = '', option = '' }) {
      const argumentsByAction = {
        pull: ['pull', ticket, '--detach', ...(planOnly ? ['--plan-only'] : [])],
        pause: ['pause', ticket],
        resume: ['resume', ticket, '--detach'],
        answer: ['answer', decision, '--option', option],
        feedback: ['feedback', ticket, text, '--detach'],
        skip: ['skip', subtask],
        approve: ['done', ticket],
        cancel: ['cancel', ticket],
      };
      return JSON.parse((await runCli(...argumentsByAction[action], '--json')).stdout).error ?? null;
    },
    async read() {
      const [status, inbox, reviewQueue, spending] = await Promise.all(
        ['status', 'inbox', 'review', 'spending'].map((command) => runJson(command)),
      );
      return { runs: indexRuns(status.tickets), inbox, reviewQueue, spending };
    },
  };
}

export function createBoardFrontEnd(board: Awaited<ReturnType<typeof startBoard>>): FrontEnd {
  const request = board.requestWorkspaceApi;
  const readBody = async (path: string) => (await request(path)).body;
  function sendRequest({ action, ticket, planOnly, subtask, text, decision, option }: ActionRequest) {
    if (action === 'answer') return request('answers', { decision, option });
    if (action === 'feedback') return request(`tickets/${ticket}/feedback`, { text });
    if (action === 'skip') return request(`subtasks/${subtask}/skip`, {});
    return request(`tickets/${ticket}/actions`, action === 'pull' ? { action: 'queue', planOnly } : { action });
  }
  return {
    perform: async (actionRequest) => (await sendRequest(actionRequest)).body.error ?? null,
    read: async (tickets) => ({
      runs: indexRuns(await Promise.all(tickets.map(async (id) => (await readBody(`tickets/${id}`)).run?.state ?? {}))),
      inbox: (await board.getWorkspace()).summary.inbox,
      reviewQueue: await readBody('review'),
      spending: await readBody('spending'),
    }),
  };
}

export function createMcpFrontEnd({ call }: Awaited<ReturnType<typeof connectMcpClient>>): FrontEnd {
  return {
    async perform({ action, ticket, planOnly, subtask, text, decision, option }) {
      const inputByAction = {
        pull: { ticket, plan_only: planOnly, wait_seconds: 0 },
        pause: { ticket },
        resume: { ticket, wait_seconds: 0 },
        answer: { decision, option, wait_seconds: 0 },
        feedback: { ticket, text, wait_seconds: 0 },
        skip: { subtask },
        approve: { ticket },
        cancel: { ticket },
      };
      const result = await call(action === 'approve' ? 'done' : action, inputByAction[action]);
      return result.isError ? (result.error ?? result.text) : null;
    },
    read: async (tickets) => ({
      runs: indexRuns(await Promise.all(tickets.map(async (ticket) => (await call('status', { ticket })).tickets[0]))),
      inbox: await call('inbox'),
      reviewQueue: await call('review'),
      spending: await call('spending'),
    }),
  };
}
