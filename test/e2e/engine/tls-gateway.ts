import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, type IncomingHttpHeaders } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

function createSelfSignedCertificate(dir: string, name: string) {
  const [key, certificate] = [join(dir, `${name}.key`), join(dir, `${name}.pem`)];
  const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=${name}`.split(' ');
  const extensions = [`subjectAltName=DNS:${name}`, 'basicConstraints=critical,CA:FALSE'];
  const args = [
    ...request,
    ...extensions.flatMap((extension) => ['-addext', extension]),
    '-keyout',
    key,
    '-out',
    certificate,
  ];
  execFileSync('openssl', args, { stdio: 'pipe' });
  return { key, certificate };
}

/** Starts a proxy to `upstream` that requires TLS, a client certificate and `apiKey`, as hosted Temporal does. */
export async function startTlsGateway(dir: string, upstream: string, apiKey: string) {
  const { key, certificate } = createSelfSignedCertificate(dir, 'temporal.invalid');
  const client = createSelfSignedCertificate(dir, 'client.invalid');

  const ignoreError = () => {};
  const upstreamSession = connect(`http://${upstream}`).on('error', ignoreError);
  const server = createSecureServer({
    key: readFileSync(key),
    cert: readFileSync(certificate),
    ca: readFileSync(client.certificate),
    requestCert: true,
    rejectUnauthorized: true,
  });
  server.on('stream', (stream, headers) => {
    stream.on('error', ignoreError);
    if (headers.authorization !== `Bearer ${apiKey}`) {
      const unauthorizedHeaders = {
        'content-type': 'application/grpc',
        'grpc-status': 16,
        'grpc-message': 'Unauthorized',
      };
      return stream.respond(unauthorizedHeaders, { endStream: true });
    }
    let trailers: IncomingHttpHeaders = {};
    const upstreamStream = upstreamSession.request({ ...headers, ':scheme': 'http' }).on('error', ignoreError);
    upstreamStream.on('trailers', (received) => {
      trailers = received;
    });
    upstreamStream.on('response', (response) => {
      if (stream.closed) return;
      const endStream = 'grpc-status' in response;
      stream.respond(response, { endStream, waitForTrailers: !endStream });
      if (!endStream) upstreamStream.pipe(stream);
    });
    stream.on('wantTrailers', () => stream.sendTrailers(trailers)).on('close', () => upstreamStream.destroy());
    stream.pipe(upstreamStream);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    env: {
      TEMPORAL_ADDRESS: `127.0.0.1:${(server.address() as AddressInfo).port}`,
      TEMPORAL_TLS_SERVER_NAME: 'temporal.invalid',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: certificate,
      TEMPORAL_TLS_CLIENT_CERT_PATH: client.certificate,
      TEMPORAL_TLS_CLIENT_KEY_DATA: readFileSync(client.key, 'utf8'),
      TEMPORAL_API_KEY: apiKey,
    },
    stop() {
      upstreamSession.destroy();
      server.close();
    },
  };
}
