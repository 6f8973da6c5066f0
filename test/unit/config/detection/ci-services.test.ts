import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { evaluateExpression } from '../../../../src/config/detection/ci/github-expression.js';
import { findCiCoverage } from '../../../../src/config/detection/ci-coverage.js';
import {
  createContext,
  createManifest,
  createWorkflow,
  formatExpression,
  listChecks,
  listUncovered,
} from './fixtures.js';

const manifest = createManifest(Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [name, `node ${name}.js`])));
const PROJECT = { 'package.json': manifest, 'web/package.json': manifest };

test.each<[unknown, boolean]>([
  ['push', true],
  [{ push: { branches: ['main'], tags: ['v*'] } }, true],
  [{ pull_request: { types: ['opened', 'synchronize'] } }, true],
  [{ push: { tags: ['v*'] } }, false],
  [{ pull_request: { types: ['closed'] } }, false],
  [['schedule', 'workflow_dispatch', 'release', 'workflow_call'], false],
])('a workflow with the triggers %j is read: %s', (on, isRead) => {
  expect(listChecks({ ...PROJECT, ...createWorkflow(['npm run a'], {}, { on }) })).toEqual(isRead ? ['npm run a'] : []);
});

test.each<[object, string]>([
  [{ 'runs-on': 'windows-latest' }, 'platform'],
  [{ 'runs-on': ['self-hosted', 'macOS'] }, 'platform'],
  [{ container: { image: 'acme/builder' } }, 'platform'],
  [{ services: { postgres: { image: 'postgres' } } }, 'service'],
  [{ env: { API_KEY: formatExpression('secrets.API_KEY') } }, 'secret'],
  [{ environment: 'production' }, 'deployment'],
  [{ 'continue-on-error': true }, 'allowed_to_fail'],
  [{ if: "contains(github.event.pull_request.labels.*.name, 'slow')" }, 'condition'],
])('the steps of a job with %j are not covered', (jobFields, reason) => {
  expect(listUncovered({ ...PROJECT, ...createWorkflow(['npm run a'], jobFields) })).toEqual([`${reason}: npm run a`]);
});

test('a matrix contributes the steps of the combinations that can run here', () => {
  const matrix = {
    os: ['windows-latest', 'ubuntu-latest'],
    script: ['a', 'b', 'c'],
    exclude: [{ script: 'c' }],
    include: [
      { script: 'b', directory: 'web' },
      { os: 'ubuntu-latest', script: 'd', isExperimental: true },
    ],
  };
  const step = {
    run: `npm run ${formatExpression('matrix.script')}`,
    'working-directory': formatExpression("matrix.directory || '.'"),
  };
  const job = {
    strategy: { matrix },
    'runs-on': formatExpression('matrix.os'),
    'continue-on-error': formatExpression('matrix.isExperimental'),
  };
  const files = { ...PROJECT, ...createWorkflow([step], job) };
  expect(listChecks(files)).toEqual(['npm run a', 'cd web && npm run b']);
  expect(listUncovered(files)).toEqual(['allowed_to_fail: npm run d']);
});

test('defaults, local composite actions and reusable workflows are followed', () => {
  const call = { uses: './.github/workflows/shared.yml', with: { script: 'b' } };
  const steps = [
    { run: 'npm run a' },
    { uses: './.github/actions/check', with: { script: formatExpression('inputs.script') } },
  ];
  const files = {
    ...PROJECT,
    ...createWorkflow([], {}, { jobs: { call, remote: { uses: 'acme/ci/.github/workflows/node.yml@v1' } } }),
    '.github/workflows/shared.yml': stringify({
      on: 'workflow_call',
      defaults: { run: { 'working-directory': 'web' } },
      jobs: { main: { steps } },
    }),
    '.github/actions/check/action.yml': stringify({
      inputs: { other: { default: 'c' } },
      runs: {
        using: 'composite',
        steps: [
          {
            run: `npm run ${formatExpression('inputs.script')}\nnpm run $NAME`,
            env: { NAME: formatExpression('inputs.other') },
          },
        ],
      },
    }),
  };
  expect(listChecks(files)).toEqual(['cd web && npm run a', 'NAME=c npm run b', 'NAME=c npm run c']);
  expect(listUncovered(files)).toEqual(['action: acme/ci/.github/workflows/node.yml@v1']);
});

test.each<[string, unknown]>([
  ["matrix.os == 'Linux' && !matrix.absent", true],
  ["startsWith(matrix.os, 'win') || 'it''s'", "it's"],
  ['steps.a.outputs.b && failure()', false],
  ['steps.a.outputs.b || always()', true],
  ["steps.a.outputs.b == 'x'", undefined],
  ["matrix['os']", undefined],
  ['(true', undefined],
])('the expression %s evaluates to %j', (source, expected) => {
  expect(evaluateExpression(source, { matrix: { os: 'linux' } })).toBe(expected);
});

test('GitLab jobs are read with their templates, includes and rules', () => {
  const files = {
    ...PROJECT,
    'ci/templates.yml': '.web:\n  before_script: [cd web, npm ci]\n.shared:\n  script: [npm run b]\n',
    '.gitlab-ci.yml': `
image: node:20
include: [{ local: /ci/templates.yml }]
unit: { extends: .web, script: [npm run a, !reference [.shared, script]] }
database: { services: [postgres], script: npm run c }
nightly: { rules: [{ if: '$CI_PIPELINE_SOURCE == "schedule"' }], script: npm run d }
upload: { stage: deploy, script: npm run a }`,
  };
  expect(listChecks(files)).toEqual(['cd web && npm run a', 'cd web && npm run b']);
  expect(listUncovered(files)).toEqual(['service: npm run c', 'condition: npm run d', 'deployment: npm run a']);
});

test('CircleCI jobs are read with their commands and executors', () => {
  const config = {
    executors: { database: { docker: [{ image: 'cimg/node:20' }, { image: 'redis' }] } },
    commands: { verify: { steps: [{ run: { command: 'npm run b', working_directory: 'web' } }] } },
    jobs: {
      unit: {
        docker: [{ image: 'cimg/node:20' }],
        steps: ['checkout', { run: 'npm run a' }, 'verify', { run: 'npm run << parameters.name >>' }],
      },
      integration: { executor: 'database', steps: [{ run: 'npm run c' }] },
    },
    workflows: { main: { jobs: ['unit', { integration: { requires: ['unit'] } }] } },
  };
  const files = { ...PROJECT, '.circleci/config.yml': stringify(config) };
  expect(listChecks(files)).toEqual(['npm run a', 'cd web && npm run b']);
  expect(listUncovered(files)).toEqual([
    `expression: npm run ${formatExpression('parameters.name')}`,
    'service: npm run c',
  ]);
});

test.each([
  ['on: [push\njobs: {', /line 2/],
  ['- a list', /not a mapping/],
  ['on: &loop [*loop]', /circular/],
  ['o\0n\0:\0', /UTF-8/],
])('the invalid workflow %j is reported, and hides no other', (text, message) => {
  const files = { ...PROJECT, ...createWorkflow(['npm run a']), '.github/workflows/bad.yml': text };
  expect(listChecks(files)).toEqual(['npm run a']);
  expect(findCiCoverage(createContext(files)).problems).toEqual([
    { file: '.github/workflows/bad.yml', message: expect.stringMatching(message) },
  ]);
});
