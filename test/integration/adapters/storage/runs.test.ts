import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { writeText } from '../../../../src/adapters/storage/files.js';
import {
  assertValidSnapshot,
  createRunProjector,
  readRunView,
  readSnapshot,
  repairRunViews,
} from '../../../../src/adapters/storage/runs.js';
import type { Workspace } from '../../../../src/adapters/storage/workspace.js';
import { toRunView } from '../../../../src/domain/run/view.js';
import { convertRun } from '../../../../src/migration/migrate-run.js';
import { createTestWorkspace } from '../../../support/create-workspace.js';

const snapshotV1 = readFileSync(new URL('../../../replay/snapshot-1.json', import.meta.url), 'utf8');
const run = convertRun(JSON.parse(snapshotV1));
let workspace: Workspace;
const getPath = (name: string) => join(workspace.records, 'T-2', name);

beforeEach(() => {
  workspace = createTestWorkspace(mkdtempSync(join(tmpdir(), 'forman-records-')));
});
afterEach(() => rmSync(workspace.root, { recursive: true }));

test.each(['{"version":1,"workflow_id":"T-2@app"}', '{"vers'])(
  'the state.json %s is derived from the snapshot',
  (text) => {
    writeText(getPath('snapshot.json'), snapshotV1);
    writeText(getPath('state.json'), text);
    const view = readRunView(workspace, 'T-2');
    expect(view).toMatchObject({ status: 'blocked', run_key: run.key });
    repairRunViews(workspace);
    expect(JSON.parse(readFileSync(getPath('state.json'), 'utf8'))).toEqual(view);
  },
);

test('a state.json without regression_proof gets the field from the snapshot', () => {
  writeText(getPath('snapshot.json'), snapshotV1);
  writeText(getPath('state.json'), JSON.stringify({ ...toRunView(run), regression_proof: undefined }));
  expect(readRunView(workspace, 'T-2')).toMatchObject({ run_key: run.key, regression_proof: null });
});

test('an invalid snapshot is reported, and is copied before it is replaced', () => {
  const text = JSON.stringify({ ...run, tasks: null });
  writeText(getPath('snapshot.json'), text);
  expect(() => assertValidSnapshot(workspace, 'T-2')).toThrow(/snapshot\.json is not a valid record/);
  createRunProjector(workspace)(run);
  expect(readFileSync(getPath('snapshot.json.invalid'), 'utf8')).toBe(text);
  expect(readSnapshot(workspace, 'T-2')).toEqual(run);
});

test('a snapshot of a newer version is neither read nor replaced', () => {
  writeText(getPath('snapshot.json'), '{"version":3}');
  expect(() => readSnapshot(workspace, 'T-2')).toThrow(/format version 3.*Upgrade forman/);
  expect(() => createRunProjector(workspace)(run)).toThrow(/format version 3/);
});

test("an earlier run's pull request text is removed, also if the new run is first stored after its preparation", () => {
  const projectRun = (key: string) => createRunProjector(workspace)({ ...run, key, publishedCommit: null });
  projectRun('first');
  writeText(getPath('pull-request.md'), '# First');
  projectRun('first');
  expect(existsSync(getPath('pull-request.md'))).toBe(true);
  projectRun('second');
  expect(existsSync(getPath('pull-request.md'))).toBe(false);
});
