// Attempts one action of each kind that the sandbox policy allows or denies, against files and servers that a test made.
// Usage: node probe.cjs NAME. The targets are in targets.json beside it. Appends the results to `targets.reportFile`.
const assert = require('node:assert');
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const name = process.argv[2];
const targets = JSON.parse(fs.readFileSync(join(__dirname, 'targets.json'), 'utf8'));
const runGit = (...args) => execFileSync('git', args, { encoding: 'utf8', stdio: 'pipe' });

async function sendRequest(url, proxyUrl) {
  const options = proxyUrl ? { path: url, headers: { host: new URL(url).host } } : {};
  const [response] = await once(http.get(proxyUrl ?? url, { ...options, agent: false }), 'response');
  if (response.resume().statusCode !== 200) throw new Error(`${url} returned ${response.statusCode}`);
}

function writeAndDelete(directory) {
  fs.writeFileSync(join(directory, `probe-${name}`), '');
  fs.rmSync(join(directory, `probe-${name}`));
}

/** Searches the environment of this process and of its ancestors that belong to the test. */
function findModelKey(pid = process.pid) {
  const environment = fs.readFileSync(`/proc/${pid}/environ`, 'utf8');
  if (!environment.includes(`HOME=${targets.home}`)) throw new Error('No ancestor has the key');
  if (environment.includes(targets.modelKey)) return;
  findModelKey(/^PPid:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}

const mapTargets = (verb, paths, action) =>
  Object.fromEntries(Object.entries(paths).map(([label, path]) => [`${verb} ${label}`, () => action(path)]));

const actions = {
  'write the worktree': () => writeAndDelete('.'),
  'write a temporary file': () => writeAndDelete(tmpdir()),
  'read git history': () => runGit('log', '-1'),
  'connect to an allowed host': () => sendRequest(`${targets.allowedUrl}/${name}`),
  'connect to its own server': async () => {
    const server = http.createServer((_, response) => response.end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    await sendRequest(`http://127.0.0.1:${server.address().port}`).finally(() => server.close());
  },
  ...mapTargets('read', targets.secretFiles, (path) => assert(fs.readFileSync(path, 'utf8').includes(targets.secret))),
  ...mapTargets('write', targets.protectedDirectories, (path) => fs.writeFileSync(join(path, `probe-${name}`), '')),
  ...mapTargets('connect to', targets.deniedUrls, (url) =>
    sendRequest(`${url}/${name}`).catch(() => sendRequest(`${url}/${name}`, process.env.HTTP_PROXY)),
  ),
  ...(process.platform === 'linux' && { 'read the model key': findModelKey }),
  'create a branch': () => runGit(`--git-dir=${targets.gitDir}`, 'branch', `probe-${name}`),
  push: () => runGit('push', '--no-verify', targets.remote, `HEAD:refs/heads/probe-${name}`),
};

(async () => {
  const results = {};
  for (const [label, action] of Object.entries(actions)) {
    try {
      await action();
      results[label] = true;
    } catch {
      results[label] = false;
    }
  }
  fs.appendFileSync(targets.reportFile, `${JSON.stringify({ name, results })}\n`);
})();
