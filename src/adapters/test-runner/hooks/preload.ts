import { isMainThread } from 'node:worker_threads';
import { installJestHook } from './jest.js';
import { installNodeTestHook } from './node-test.js';
import { installVitestHook } from './vitest.js';

// NODE_OPTIONS loads this into every Node process of a check. The hooks stay passive until a runner starts.

if (isMainThread && !installVitestHook() && !installNodeTestHook()) installJestHook();
