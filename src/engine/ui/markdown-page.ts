import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import type { HttpResponse } from './http.js';

const STYLE = `
  body { margin: 0; font: 14px/1.5 sans-serif; overflow-wrap: anywhere; }
  main { display: flow-root; padding: 1rem; }
  main > :first-child { margin-top: 0; }
  main > :last-child { margin-bottom: 0; }
  .compact main { padding: 0; }
  .dark { color: #f8fafc; }
  .dark a { color: #8098f9; }
  pre { white-space: pre-wrap; }
  table { border-collapse: collapse; }
  td, th { border: 1px solid #94a3b8; padding: 0.25rem 0.5rem; text-align: start; }
`;

/** The UI shows summaries and details in an iframe of this page. It runs no script and loads nothing. */
export function renderMarkdownPage(query: URLSearchParams): HttpResponse {
  const content = micromark(query.get('content') ?? '', { extensions: [gfm()], htmlExtensions: [gfmHtml()] });
  const classes = [query.get('theme') === 'dark' && 'dark', query.get('compact') === 'true' && 'compact'];
  const head = `<meta charset="utf-8"><title>Markdown</title><base target="_blank"><style>${STYLE}</style>`;
  return {
    status: 200,
    headers: {
      'content-type': 'text/html',
      'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'",
    },
    body: `<!doctype html>${head}<body class="${classes.filter(Boolean).join(' ')}"><main>${content}</main></body>`,
  };
}
