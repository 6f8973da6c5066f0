import * as z from 'zod/mini';
import { DISPATCHER_VERSION } from '../domain/dispatch/state.js';
import { UserError } from '../domain/errors.js';
import { FILING_VERSION } from '../domain/filing/state.js';
import { PLAN_VERSION } from '../domain/plan/state.js';
import { RUN_VERSION } from '../domain/run/state.js';
import type { Schema } from '../domain/schemas/common.js';
import { dispatcherStateSchema } from '../domain/schemas/dispatcher.js';
import { filingSchema } from '../domain/schemas/filing.js';
import { planStateSchema } from '../domain/schemas/plan.js';
import { runSchema } from '../domain/schemas/run.js';
import { migrateDispatcher } from './migrate-dispatcher.js';
import { convertFiling } from './migrate-filing.js';
import { migratePlan } from './migrate-plan.js';
import { convertRun } from './migrate-run.js';
import { dispatcherV1Schema, filingV1Schema, planV1Schema, runV1Schema } from './version-1/schemas.js';

/** Returns a workflow's state in the current format, or null if `value` is invalid. `source` names it in an error. */
export type StateParser<State> = (value: unknown, source: string) => State | null;

function createStateParser<State, StateV1>(
  currentVersion: number,
  schema: Schema<State>,
  schemaV1: Schema<StateV1>,
  convert: (state: StateV1) => State,
): StateParser<State> {
  return (value, source) => {
    const { version } = Object(value);
    if (version > currentVersion) {
      throw new UserError(
        'newer_version',
        `${source} has format version ${version}, and this build of forman reads up to version ${currentVersion}. Upgrade forman.`,
      );
    }
    if (version === 1) return z.validate(schemaV1, value) ? convert(value as StateV1) : null;
    return z.validate(schema, value) ? (value as State) : null;
  };
}

export const parseRun = createStateParser(RUN_VERSION, runSchema, runV1Schema, convertRun);
export const parsePlanState = createStateParser(PLAN_VERSION, planStateSchema, planV1Schema, migratePlan);
export const parseFiling = createStateParser(FILING_VERSION, filingSchema, filingV1Schema, convertFiling);
export const parseDispatcherState = createStateParser(
  DISPATCHER_VERSION,
  dispatcherStateSchema,
  dispatcherV1Schema,
  migrateDispatcher,
);
