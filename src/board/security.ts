import { timingSafeEqual } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';

const [SELF, NONE] = [["'self'"], ["'none'"]];

export const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

function isValidToken(providedToken: string, token: string): boolean {
  const [providedBytes, expectedBytes] = [Buffer.from(providedToken), Buffer.from(token)];
  return providedBytes.length === expectedBytes.length && timingSafeEqual(providedBytes, expectedBytes);
}

/**
 * The Host check prevents DNS rebinding, and the Origin check prevents cross-site requests.
 * `token` is not stored in a cookie, because browsers send cookies to every port of a host.
 */
export function createAuthMiddleware(token: string): MiddlewareHandler<{ Bindings: HttpBindings }> {
  return async (c, next) => {
    const [host, origin, port] = [c.req.header('host'), c.req.header('origin'), c.env.incoming.socket.localPort];
    c.header('Cache-Control', 'no-store');
    if (host !== `127.0.0.1:${port}` && host !== `localhost:${port}`)
      return c.json({ error: 'The board answers only at its own address.', code: 'forbidden' }, 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return c.json({ error: 'The board answers only its own page.', code: 'forbidden' }, 403);
    const providedToken = c.req.header('authorization')?.replace(/^Bearer /, '') ?? c.req.query('token') ?? '';
    if (isValidToken(providedToken, token)) return next();
    const error = 'The token is missing, or from an earlier launch. Open the address that `forman board` printed.';
    return c.req.path === '/' ? c.text(error, 401) : c.json({ error, code: 'unauthorized' }, 401);
  };
}
