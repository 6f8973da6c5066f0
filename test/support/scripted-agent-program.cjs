// A command agent that executes the instructions that the test sends over a loopback socket, one JSON object per line.
// It is CommonJS, which starts faster, because the suite runs it about a thousand times.

const { mkdirSync, readFileSync, readlinkSync, writeFileSync } = require('node:fs');
const { connect } = require('node:net');
const { dirname } = require('node:path');
const { createInterface } = require('node:readline');

const socket = connect(Number(process.argv[2]), '127.0.0.1');
const sendMessage = (message) => socket.write(`${JSON.stringify(message)}\n`);

function executeInstruction(instruction) {
  if (instruction.write) {
    mkdirSync(dirname(instruction.write), { recursive: true });
    writeFileSync(instruction.write, instruction.text);
  }
  if (instruction.sh) {
    const { spawnSync } = require('node:child_process');
    const { status, stdout, stderr } = spawnSync('sh', ['-c', instruction.sh], { encoding: 'utf8' });
    return { code: status, stdout: stdout.trim(), stderr: stderr.trim() };
  }
  if (instruction.print !== undefined) writeFileSync(1, `${instruction.print}\n`);
  if (instruction.exit !== undefined) process.exit(instruction.exit);
  return null;
}

sendMessage({
  request: JSON.parse(readFileSync(0, 'utf8')),
  pid: process.pid,
  pidNamespace: process.platform === 'linux' ? readlinkSync('/proc/self/ns/pid') : undefined,
  cwd: process.cwd(),
  env: process.env,
});
createInterface({ input: socket })
  .on('line', (line) => sendMessage(executeInstruction(JSON.parse(line))))
  .on('close', () => process.exit(1));
