import { type InjectedSinks, Worker } from '@temporalio/worker';
import { getBuiltFilePath } from '../engine/build.js';
import { appendPendingWorkflowTask, type History } from './history.js';
import type { CaptureSinks } from './version-1/capture-state.js';
import type { ReplayState } from './version-1/replay-state.js';

/** The sinks that the version 1 workflows call. */
type Version1Sinks = { project: Record<'run' | 'plan' | 'filing' | 'dispatch', () => void> };

export interface WorkflowHistory {
  workflowId: string;
  history: History;
}

/**
 * Replays each history with the frozen version 1 code, and yields the final state or the error. It reads the next
 * history only after the caller has handled the previous result.
 */
export async function* replayVersion1<Item extends WorkflowHistory>(
  items: AsyncIterable<Item> | Item[],
): AsyncGenerator<{ item: Item; result: ReplayState | Error }> {
  const current: { item?: Item; state?: ReplayState } = {};
  async function* readHistories(): AsyncGenerator<WorkflowHistory> {
    for await (const item of items) {
      Object.assign(current, { item, state: undefined });
      yield { workflowId: item.workflowId, history: appendPendingWorkflowTask(item.history) };
    }
  }
  const ignoredSink = { fn: () => {} };
  const sinks: InjectedSinks<CaptureSinks & Version1Sinks> = {
    project: { run: ignoredSink, plan: ignoredSink, filing: ignoredSink, dispatch: ignoredSink },
    migration: { capture: { fn: (_info, state) => void Object.assign(current, { state }), callDuringReplay: true } },
  };
  const options = { workflowBundle: { codePath: getBuiltFilePath('workflows-version-1.js') }, sinks };
  for await (const { error } of Worker.runReplayHistories(options, readHistories()))
    yield {
      item: current.item as Item,
      result: error ?? current.state ?? new Error('The version 1 code failed on its input.'),
    };
}
