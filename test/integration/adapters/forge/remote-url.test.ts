import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseRemoteUrl } from '../../../../src/adapters/forge/remote-url.js';

const PROPERTY_OPTIONS = { seed: 20_260_101, numRuns: 500 };

test('every remote URL syntax parses to the same host, owner and repository', () => {
  const parts = fc.record({
    host: fc.stringMatching(/^[a-zA-Z][a-z0-9]{0,8}\.(example|Test)$/),
    owner: fc.stringMatching(/^[a-zA-Z0-9][a-zA-Z0-9-]{0,12}$/),
    repo: fc.stringMatching(/^\.?[\w-][\w.-]{0,12}$/).filter((name) => !name.endsWith('.git')),
    user: fc.constantFrom('', 'git@', 'x-access-token:s3cret@', 'me%40corp:p%2Fw@'),
    port: fc.constantFrom('', ':2222', ':8443'),
    suffix: fc.constantFrom('', '/', '.git', '.git/'),
  });
  fc.assert(
    fc.property(parts, ({ host, owner, repo, user, port, suffix }) => {
      const path = `${owner}/${repo}${suffix}`;
      const expected = { host: host.toLowerCase(), owner, repo, nested: false };
      expect(parseRemoteUrl(`https://${user}${host}${port}/${path}`)).toEqual({
        ...expected,
        host: expected.host + port,
      });
      for (const scheme of ['ssh', 'git', 'git+ssh']) {
        expect(parseRemoteUrl(`${scheme}://${user}${host}${port}/${path}`)).toEqual(expected);
      }
      expect(parseRemoteUrl(`${user}${host}:${path}`)).toEqual(expected);
      expect(parseRemoteUrl(`${user}${host}:/${path}`)).toEqual(expected);
    }),
    PROPERTY_OPTIONS,
  );
});

test('no input makes the parser throw or return a host that resembles an option or a URL', () => {
  const fragment = fc.constantFrom(
    'https://',
    'ssh://',
    'a',
    'github.com',
    '@',
    ':',
    '/',
    '/o/r',
    '-',
    '%',
    '#',
    '..',
    ' ',
  );
  const text = fc.oneof(
    fc.string(),
    fc.array(fragment).map((fragments) => fragments.join('')),
  );
  fc.assert(
    fc.property(text, (url) => {
      expect(parseRemoteUrl(url)?.host ?? 'none').toMatch(/^\w[\w.-]*(:\d+)?$/);
    }),
    PROPERTY_OPTIONS,
  );
});

test.each([
  ['ssh://git@ssh.github.com:443/acme/app.git', 'github.com'],
  ['https://www.github.com/acme/app', 'github.com'],
  ['https://github.com@other.example/acme/app', 'other.example'],
  ['https://github.com.other.example/acme/app', 'github.com.other.example'],
  ['/srv/my repos/acme/app.git', null],
  ['/srv/a:b/acme/app/.git', null],
  ['file:///srv/my%20repos/acme/app.git/', null],
])('%s is acme/app on %s', (url, host) => {
  expect(parseRemoteUrl(url)).toMatchObject({ host, owner: 'acme', repo: 'app' });
});

test.each(['', 'origin', '../app.git', 'https://github.com/acme', 'git@-flag:acme/app'])(
  '"%s" parses to null',
  (url) => {
    expect(parseRemoteUrl(url)).toBeNull();
  },
);
