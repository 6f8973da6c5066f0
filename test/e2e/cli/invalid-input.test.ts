import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import {
  createTestEnvironment,
  type TestEnvironment,
  type TestEnvironmentOptions,
} from '../../support/test-environment.js';

interface InvalidInputCase {
  options?: TestEnvironmentOptions;
  arrange?(testEnv: TestEnvironment): unknown;
  args?: string[];
  /** Matches the cause followed by the remedy. */
  expectedError: RegExp;
}

const CASES: Record<string, InvalidInputCase> = {
  'a directory that is not a repository': {
    arrange: ({ root }) => rmSync(join(root, '.git'), { recursive: true }),
    expectedError: /not .*git repository[\s\S]*(--repo|git init)/,
  },
  'a --repo that does not exist': { args: ['pull', '--repo', 'nowhere'], expectedError: /nowhere[\s\S]*--repo/ },
  'a repository without commits': {
    arrange: ({ root, git }) => [rmSync(join(root, '.git'), { recursive: true }), git('init')],
    expectedError: /no commits[\s\S]*commit/,
  },
  'a missing key': {
    args: ['pull', '--tracker', 'linear'],
    expectedError: /LINEAR_API_KEY[\s\S]*forman init|key[\s\S]*forman init/,
  },
  'an invalid key': {
    options: { tracker: 'linear' },
    arrange: ({ env }) => Object.assign(env, { LINEAR_API_KEY: 'lin_api_wrong0123456789' }),
    expectedError: /key[\s\S]*forman init/,
  },
  'an unknown ticket': { args: ['pull', '--ticket', 'T-9'], expectedError: /no ticket T-9[\s\S]*forman next/ },
  'an unknown Linear ticket': {
    options: { tracker: 'linear' },
    args: ['pull', '--ticket', 'ENG-9'],
    expectedError: /no ticket ENG-9[\s\S]*forman next/,
  },
  'an empty ticket id': { args: ['pull', '--ticket', ''], expectedError: /--ticket[\s\S]*such as/ },
  'resume for a ticket without a run': {
    args: ['resume', 'T-1'],
    expectedError: /no open run[\s\S]*pull --ticket T-1/,
  },
  'logs for a ticket without a run': { args: ['logs', 'T-1'], expectedError: /no run here[\s\S]*pull --ticket T-1/ },
  'ui for a ticket without a run': { args: ['ui', 'T-1'], expectedError: /no run here[\s\S]*pull --ticket T-1/ },
  'settings that are not JSON': {
    arrange: ({ write }) => write('forman.config.json', '{\n"checks": [\n'),
    expectedError: /forman\.config\.json: not valid JSON: .* on line 3[\s\S]*Correct it/,
  },
  'a misspelt setting': {
    options: { settings: { concurency: 2 } },
    expectedError: /config\.json.*"concurency".*"concurrency"/,
  },
  'an invalid setting value': {
    options: { settings: { concurrency: 0 } },
    expectedError: /config\.json: "concurrency" is 0.*>=1/,
  },
  'a corrupt stub file': {
    arrange: ({ write }) => write('.forman/linear-stub.json', '{"tickets": [{'),
    expectedError: /linear-stub\.json[\s\S]*(Correct|Fix|delete)/,
  },
  'a missing agent executable': {
    options: { settings: { agent: { kind: 'command', command: ['no-such-agent'] } } },
    expectedError: /no-such-agent[\s\S]*(Install|command)/,
  },
  'a missing Claude executable': {
    options: { settings: { agent: { kind: 'claude', executable: './no-claude' } } },
    expectedError: /no-claude[\s\S]*executable/,
  },
  'a missing Temporal executable': {
    arrange: ({ env }) => Object.assign(env, { FORMAN_TEMPORAL_BIN: 'no-temporal' }),
    expectedError: /no-temporal[\s\S]*unset it/,
  },
  'a malformed Temporal address': {
    arrange: ({ env }) => Object.assign(env, { TEMPORAL_ADDRESS: 'http://127.0.0.1:1/' }),
    expectedError: /TEMPORAL_ADDRESS[\s\S]*host:port/,
  },
  'an unknown flag': { args: ['pull', '--tiket', 'T-1'], expectedError: /--tiket[\s\S]*--ticket/ },
};

const listFiles = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' }).map((name) => [name, statSync(join(dir, name)).mtimeMs]);

test.each(Object.entries(CASES))(
  '%s exits with 2, prints the cause and remedy, and changes no file',
  async (_, testCase) => {
    const testEnv = await createTestEnvironment(testCase.options);
    try {
      testCase.arrange?.(testEnv);
      const before = listFiles(testEnv.dir);

      const { stdout, stderr } = await testEnv.expectExit(2, ...(testCase.args ?? ['pull']), '--json');

      expect(stderr).toMatch(testCase.expectedError);
      expect(stderr).not.toMatch(/^\s+at |lin_api_/m);
      expect(JSON.parse(stdout)).toEqual({
        error: expect.stringMatching(testCase.expectedError),
        code: expect.any(String),
      });
      expect(JSON.parse(stdout).code).not.toBe('unexpected');
      expect(existsSync(String(testEnv.env.FORMAN_HOME))).toBe(false);
      expect(listFiles(testEnv.dir)).toEqual(before);
    } finally {
      await testEnv.close();
    }
  },
);
