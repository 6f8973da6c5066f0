import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getErrorMessage, UserError } from '../../../domain/errors.js';
import { toSingleLine } from '../../../domain/text.js';
import { buildConsentUrl, exchangeAuthorizationCode, type OAuthApp, type Tokens } from './oauth.js';

export interface ConsentOptions {
  port: number;
  /** Opens or prints the URL of the consent page. */
  show(url: string): void | Promise<void>;
  /** For a machine without a browser: prompts for the redirect URL. No callback server is started. */
  paste?(): Promise<string>;
}

const CONSENT_TIMEOUT_MS = 600_000;
export const getCallbackUrl = (port: number): string => `http://localhost:${port}/callback`;
const createSignInError = (reason: string): UserError =>
  new UserError('sign_in', `${reason} Run \`forman jira login\` again.`);
const parseQuery = (url: string): URLSearchParams => new URLSearchParams(/\?([^#]*)/.exec(url.trim())?.[1]);

function getAuthorizationCode(query: URLSearchParams, state: string): string {
  if (query.get('state') !== state)
    throw createSignInError('That address does not come from this sign-in: its state differs.');
  const code = query.get('code');
  if (code) return code;
  throw createSignInError(
    `Access was not granted (${toSingleLine(query.get('error_description') ?? query.get('error') ?? 'no code')}).`,
  );
}

async function authorizeWithCallbackServer(
  app: OAuthApp,
  { port, show }: ConsentOptions,
  state: string,
): Promise<Tokens> {
  const server = createServer();
  let timer: NodeJS.Timeout | undefined;
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
      const remedy = "Pass --port, and change the app's callback URL to match; or pass --paste.";
      throw new UserError('sign_in', `Cannot listen on port ${port} (${getErrorMessage(error)}). ${remedy}`);
    });
    const callbackQuery = new Promise<URLSearchParams | null>((resolve) => {
      timer = setTimeout(resolve, CONSENT_TIMEOUT_MS, null);
      server.on('request', ({ url = '' }, response) => {
        const query = parseQuery(url);
        // Any web page can reach this port, so a request with the wrong `state` is rejected and the server keeps
        // waiting.
        if (query.get('state') !== state)
          response.writeHead(400).end('The state parameter does not match this sign-in.');
        else response.end('You can close this page and go back to the terminal.', () => resolve(query));
      });
    });
    const callbackUrl = getCallbackUrl((server.address() as AddressInfo).port);
    await show(buildConsentUrl(app, callbackUrl, state));
    const query = await callbackQuery;
    if (!query) throw createSignInError('Nothing was approved within ten minutes.');
    return await exchangeAuthorizationCode(app, getAuthorizationCode(query, state), callbackUrl);
  } finally {
    clearTimeout(timer);
    server.close().closeAllConnections();
  }
}

export async function requestConsent(app: OAuthApp, consent: ConsentOptions): Promise<Tokens> {
  const state = randomBytes(24).toString('base64url');
  if (!consent.paste) return authorizeWithCallbackServer(app, consent, state);
  const callbackUrl = getCallbackUrl(consent.port);
  await consent.show(buildConsentUrl(app, callbackUrl, state));
  return exchangeAuthorizationCode(app, getAuthorizationCode(parseQuery(await consent.paste()), state), callbackUrl);
}
