import { expect, test } from '@jest/globals';
import { buildSeatbeltProfile } from '../../../../src/adapters/sandbox/macos/seatbelt-profile.js';
import type { SandboxPolicy } from '../../../../src/adapters/sandbox/sandbox.js';

const POLICY: SandboxPolicy = {
  rules: [
    { path: '/Users/me', access: 'hidden' },
    { path: '/Users/me/src/a "b"', access: 'write' },
    { path: '/Users/me/src/a "b"/c', access: 'write' },
    { path: '/Users/me/src/a "b"/c/.git', access: 'read' },
  ],
  symlinks: [{ path: '/Users/me/.toolrc', target: '/opt/toolrc' }],
  hosts: [],
  env: {},
  unixSockets: false,
};
const WORKTREE = '/Users/me/src/a \\"b\\"';

test('longer rules follow shorter ones, and paths are quoted', () => {
  const lines = buildSeatbeltProfile(POLICY, []).split('\n');
  expect(lines.filter((line) => /^\(\w+ file-(read|write)\* \(subpath "\/Users/.test(line))).toEqual([
    '(deny file-read* (subpath "/Users/me"))',
    '(deny file-write* (subpath "/Users/me"))',
    `(allow file-read* (subpath "${WORKTREE}"))`,
    `(allow file-write* (subpath "${WORKTREE}"))`,
    `(allow file-read* (subpath "${WORKTREE}/c"))`,
    `(allow file-write* (subpath "${WORKTREE}/c"))`,
    `(allow file-read* (subpath "${WORKTREE}/c/.git"))`,
    `(deny file-write* (subpath "${WORKTREE}/c/.git"))`,
  ]);
});

test('hidden ancestors and symlinks have readable metadata, and the path of a rule cannot be renamed', () => {
  const profile = buildSeatbeltProfile(POLICY, []);
  expect(profile).toContain(
    '(allow file-read-metadata (literal "/Users/me/src") (literal "/Users/me") (literal "/Users/me/.toolrc"))',
  );
  expect(profile.split('\n').find((line) => line.includes('file-write-unlink'))).toContain(`"${WORKTREE}/c"`);
});

test('the hidden parent of a readable path can be listed', () => {
  const rules = [...POLICY.rules, { path: '/Users/me/bin/agent.py', access: 'read' as const }];
  expect(buildSeatbeltProfile({ ...POLICY, rules }, [])).toContain('(allow file-read-data (literal "/Users/me/bin"))');
});

test('the network is limited to loopback without the denied ports, and to own Unix sockets', () => {
  const profile = buildSeatbeltProfile(POLICY, [7233]);
  expect(profile).toMatch(/\(remote ip "localhost:\*"\)\)\n\(deny network-outbound \(remote ip "localhost:7233"\)\)$/);
  expect(profile).toContain(`(allow network-outbound (remote unix-socket (subpath "${WORKTREE}")))`);
  expect(profile).not.toMatch(/path-regex|"\*:\*"/);
  expect(buildSeatbeltProfile({ ...POLICY, unixSockets: true }, [])).toContain('(remote unix-socket (path-regex');
});

test('certificates can be verified, the Keychain is denied, and an empty list yields no rule', () => {
  const profile = buildSeatbeltProfile({ ...POLICY, rules: [], symlinks: [] }, []);
  expect(profile).toContain('com.apple.trustd.agent');
  expect(profile).not.toMatch(/SecurityServer|securityd|file-write-unlink|deny network/);
});
