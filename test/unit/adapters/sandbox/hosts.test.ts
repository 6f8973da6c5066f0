import { expect, test } from '@jest/globals';
import { checkHost, resolveHost } from '../../../../src/adapters/sandbox/network/allowlist.js';
import { applyProxyVariables, findUpstreamProxy } from '../../../../src/adapters/sandbox/network/proxy-variables.js';
import { isLocalAddress, parseHostPatterns } from '../../../../src/config/host-patterns.js';

test.each([
  ['example.test', 'EXAMPLE.test.', 8080, true],
  ['Example.test.', 'example.test', 443, true],
  ['example.test', 'a.example.test', 443, false],
  ['*.example.test', 'a.b.example.test', 443, true],
  ['*.example.test', 'example.test', 443, false],
  ['*.example.test', 'badexample.test', 443, false],
  ['example.test:80', 'example.test', 80, true],
  ['example.test:80', 'example.test', 443, false],
  ['https://user:password@example.test/path?a=b', 'example.test', 443, true],
  ['https://example.test:443/', 'example.test', 22, false],
  ['bücher.test', 'xn--bcher-kva.test', 443, true],
  ['192.0.2.1', '192.0.2.1', 22, true],
  ['2001:db8::1', '[2001:DB8:0::1]', 443, true],
  ['[2001:db8::1]:5432', '[2001:db8::1]', 443, false],
  ['127.0.0.1:5432', 'localhost', 5432, true],
  ['localhost:5432', '[::1]', 5432, true],
  ['*', 'example.test', 443, true],
  ['*', '2130706433', 80, false],
  ['*', '[::ffff:127.0.0.1]', 80, false],
  ['example.test:99999', 'example.test', 443, false],
  ['not a host', 'not a host', 443, false],
  ['*.', 'example.test', 443, false],
])('the entry %s and the host %s at port %d: allowed is %s', (entry, host, port, isAllowed) => {
  const check = expect(() => checkHost(parseHostPatterns([entry]), host, port));
  if (isAllowed) check.not.toThrow();
  else check.toThrow('sandbox.hosts');
});

test('loopback, unspecified and link-local addresses are local', () => {
  const addresses = ['127.1.2.3', '0.0.0.0', '169.254.1.1', '::', '::1', 'fe80::1', '::ffff:169.254.1.1'];
  expect([...addresses, '10.0.0.1', '2001:db8::1'].filter(isLocalAddress)).toEqual(addresses);
});

test('a host that resolves to a local address is denied unless that address is listed', async () => {
  await expect(resolveHost(parseHostPatterns(['*']), 'localhost', 3000)).rejects.toThrow('"localhost:3000"');
  await expect(resolveHost(parseHostPatterns(['localhost:3000']), 'localhost', 3000)).resolves.toBeDefined();
});

test('NO_PROXY excludes a domain and its subdomains from the upstream proxy', () => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', no_proxy: '.internal.test, other.test:8443' };
  const hosts = ['internal.test', 'a.internal.test', 'other.test'];
  expect(hosts.map((host) => findUpstreamProxy(env, 'https', host, 443))).toEqual([
    null,
    null,
    'http://proxy.test:3128',
  ]);
});

test("the sandbox's proxy replaces the user's proxy variables, but not GOPROXY", () => {
  const env = applyProxyVariables(
    {
      ftp_proxy: 'password',
      NPM_CONFIG_PROXY: 'password',
      GOPROXY: 'direct',
      JAVA_TOOL_OPTIONS: '-Xmx1g -Dhttps.proxyPassword=password',
    },
    { address: '127.0.0.1', port: 1234 },
  );
  expect(JSON.stringify(env)).not.toContain('password');
  expect(env).toMatchObject({ GOPROXY: 'direct', YARN_HTTPS_PROXY: 'http://127.0.0.1:1234' });
  expect(env.JAVA_TOOL_OPTIONS).toMatch(/^-Xmx1g .*-Dhttps.proxyPort=1234$/);
});
