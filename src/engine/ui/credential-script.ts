import { createHash } from 'node:crypto';

export const CREDENTIAL_HEADER = 'x-forman-token';
export const CREDENTIAL_STATUS_HEADER = 'x-forman-token-status';

/**
 * Moves the token from the link's fragment to `localStorage`, and adds it to the UI's API requests. A cookie would be
 * sent to every port of the host, including other accounts' servers.
 */
const SCRIPT = `{
  const storeToken = () => {
    const token = /^#token=(\\w+)$/.exec(location.hash)?.[1];
    if (!token) return false;
    localStorage.setItem('forman-token', token);
    history.replaceState(history.state, '', location.pathname + location.search);
    return true;
  };
  storeToken();
  addEventListener('hashchange', () => storeToken() && location.reload());

  const notice = document.createElement('div');
  notice.setAttribute('role', 'alert');
  notice.textContent = 'Runs are shown encrypted, because this link has no current token. Run "forman ui" for a new link.';
  notice.style = 'position:fixed;inset:auto 0 0;z-index:9999;padding:8px;text-align:center;background:#fde68a;color:#000';

  const fetchWithoutToken = fetch;
  window.fetch = async (resource, options) => {
    const request = new Request(resource, options);
    if (request.url.startsWith(location.origin + '/api/'))
      request.headers.set('${CREDENTIAL_HEADER}', localStorage.getItem('forman-token') ?? '');
    const response = await fetchWithoutToken(request);
    if (response.headers.get('${CREDENTIAL_STATUS_HEADER}') === 'invalid') document.body.append(notice);
    return response;
  };
}`;

/** Adds the script to the UI's page, and its hash to the page's content security policy. */
export function injectCredentialScript(html: string): string {
  const hash = createHash('sha256').update(SCRIPT).digest('base64');
  return html
    .replace('script-src ', `script-src 'sha256-${hash}' `)
    .replace('</head>', () => `<script>${SCRIPT}</script></head>`);
}
