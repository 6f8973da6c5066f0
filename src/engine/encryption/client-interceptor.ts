import { randomUUID } from 'node:crypto';
import type { CompiledWorkflowOptions, WorkflowClientInterceptor } from '@temporalio/client';
import { PURPOSES } from '../../workflows/authentication/envelope.js';
import { createEnvelope } from './create-envelope.js';

/** Every workflow and message of forman takes at most one argument. */
const wrapArguments = (purpose: string, [value]: unknown[]): unknown[] => [createEnvelope(purpose, value)];

function wrapStartOptions(workflowType: string, options: CompiledWorkflowOptions): CompiledWorkflowOptions {
  const envelope = createEnvelope(PURPOSES.start(workflowType), options.args[0]);
  return { ...options, args: [{ ...envelope, taskQueue: options.taskQueue }] };
}

/** Puts each input that a client sends in an envelope. */
export const clientInterceptor: WorkflowClientInterceptor = {
  startWithDetails: (input, next) => next({ ...input, options: wrapStartOptions(input.workflowType, input.options) }),
  signal: (input, next) => next({ ...input, args: wrapArguments(PURPOSES.signal(input.signalName), input.args) }),
  signalWithStart: (input, next) =>
    next({
      ...input,
      options: wrapStartOptions(input.workflowType, input.options),
      signalArgs: wrapArguments(PURPOSES.signal(input.signalName), input.signalArgs),
    }),
  startUpdate(input, next) {
    const updateId = input.options.updateId ?? randomUUID();
    const args = wrapArguments(PURPOSES.update(input.updateName, updateId), input.args);
    return next({ ...input, options: { ...input.options, updateId }, args });
  },
  startUpdateWithStart(input, next) {
    const updateId = input.updateOptions.updateId ?? randomUUID();
    return next({
      ...input,
      workflowStartOptions: wrapStartOptions(input.workflowType, input.workflowStartOptions),
      updateOptions: { ...input.updateOptions, updateId },
      updateArgs: wrapArguments(PURPOSES.update(input.updateName, updateId), input.updateArgs),
    });
  },
};
