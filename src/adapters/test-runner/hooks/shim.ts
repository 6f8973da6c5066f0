import { SAVED_NODE_OPTIONS_VARIABLE } from '../protocol.js';
import { runCargo } from './cargo.js';
import { runGo } from './go.js';
import { runStep } from './step.js';

// The program behind the scripts that forman puts on the PATH of a check.

const [name, ...args] = process.argv.slice(2);
const runCommand = name === 'go' ? runGo : name === 'cargo' ? runCargo : runStep;

process.env.NODE_OPTIONS = process.env[SAVED_NODE_OPTIONS_VARIABLE] ?? '';
delete process.env[SAVED_NODE_OPTIONS_VARIABLE];
// A reader such as `head` may close the pipe early.
process.stdout.on('error', () => {});
void runCommand(args).then((exitCode) => {
  process.exitCode = exitCode;
});
