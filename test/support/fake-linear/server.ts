import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { type DocumentNode, executeSync, type GraphQLError, getOperationAST, parse, validate } from 'graphql';
import type { TeamSeed } from './entities.js';
import { createInputError, createRootResolver, resolveField } from './resolvers.js';
import { computeComplexity, getLinearSchema } from './schema.js';
import { startFakeStorage } from './storage.js';
import { createWorkspace } from './workspace.js';

export { hasVendorSchema } from './schema.js';

export interface LinearRequest {
  /** The operation's name, such as `Backlog` or `CommentCreate`. */
  operation: string;
  mutation: boolean;
  variables: Record<string, unknown>;
  complexity: number;
}

export type LinearFault =
  | { kind: 'outage'; status?: number }
  | { kind: 'rate-limit'; resetAt: number }
  /** Applies the request, then closes the connection without a response. */
  | { kind: 'drop-response' }
  /** Never responds and does not apply the request. */
  | { kind: 'hang' }
  /** A GraphQL error with this code, under HTTP 200. */
  | { kind: 'error'; code: string; message: string };

export interface FakeLinearOptions {
  /** By default one team, ENG. */
  teams?: TeamSeed[];
  apiKey?: string;
  complexityCap?: number;
}

/** Runs before the request is applied. It may be asynchronous and may return a `LinearFault`. */
export type RequestHook = (request: LinearRequest) => unknown;

export type FakeLinear = Awaited<ReturnType<typeof startFakeLinear>>;

/** Starts a stateful fake Linear API on a loopback port. */
export async function startFakeLinear(options: FakeLinearOptions = {}) {
  const { apiKey = 'lin_api_fake0123456789', complexityCap = 10_000 } = options;
  const schema = getLinearSchema();
  const workspace = createWorkspace(options.teams ?? [{ key: 'ENG', name: 'Engineering' }]);
  const storage = await startFakeStorage(apiKey, (): string => new URL(url).origin);
  const rootValue = { ...createRootResolver(workspace), fileUpload: storage.resolveFileUpload };
  const requests: LinearRequest[] = [];
  /** Operations and variables that the schema rejected. */
  const violations: string[] = [];
  const documents = new Map<string, { document: DocumentNode; errors: readonly GraphQLError[] }>();
  let faults: { fault: LinearFault; operation?: string; times: number }[] = [];
  let hook: RequestHook | undefined;

  function compileQuery(query: string) {
    const document = documents.get(query)?.document ?? parse(query);
    const compiled = documents.get(query) ?? { document, errors: validate(schema, document) };
    documents.set(query, compiled);
    return compiled;
  }

  function takeNextFault(request: LinearRequest): LinearFault | undefined {
    const pending = faults.find(({ operation, times }) => times > 0 && (!operation || operation === request.operation));
    if (pending) pending.times--;
    return pending?.fault;
  }

  async function handleRequest(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (incoming.method === 'GET') return storage.handleDownload(incoming, response);
    const sendJson = (status: number, body: object, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    const rejectInvalidRequest = (errors: readonly GraphQLError[]) => {
      violations.push(...errors.map(({ message }) => message));
      return sendJson(
        400,
        createErrorBody('GRAPHQL_VALIDATION_FAILED', 'graphql error', errors[0]?.message ?? 'No operation.'),
      );
    };

    const { query, variables = {} } = (await json(incoming)) as { query: string; variables?: Record<string, unknown> };
    const { document, errors } = compileQuery(query);
    const operation = getOperationAST(document);
    if (!operation || errors.length > 0) return rejectInvalidRequest(errors);
    const request = {
      operation: operation.name?.value ?? '',
      mutation: operation.operation === 'mutation',
      variables,
      complexity: Math.ceil(
        computeComplexity(operation.selectionSet, schema.getRootType(operation.operation), variables),
      ),
    };
    requests.push(request);

    const hookResult = await hook?.(request);
    const fault = isFault(hookResult) ? hookResult : takeNextFault(request);
    if (fault?.kind === 'hang') return;
    if (fault?.kind === 'outage') return response.writeHead(fault.status ?? 503).end('<h1>Unavailable</h1>');
    if (fault?.kind === 'error')
      return sendJson(200, createErrorBody(fault.code, fault.code.toLowerCase(), fault.message));
    if (fault?.kind === 'rate-limit') {
      return sendJson(
        400,
        createErrorBody('RATELIMITED', 'ratelimited', 'Rate limit exceeded'),
        createRateLimitHeaders(0, fault.resetAt),
      );
    }
    if (incoming.headers.authorization !== apiKey) {
      return sendJson(401, createErrorBody('AUTHENTICATION_ERROR', 'authentication error', 'Authentication required'));
    }
    if (request.complexity > complexityCap) return sendJson(400, { errors: [createInputError('Query too complex')] });

    const result = executeSync({ schema, document, rootValue, variableValues: variables, fieldResolver: resolveField });
    // Simulated API errors have a code. Any other error means an invalid variable or an unsupported feature of the
    // fake.
    const unexpected = result.errors?.filter(({ extensions }) => !extensions.code) ?? [];
    if (unexpected.length > 0) return rejectInvalidRequest(unexpected);
    if (fault?.kind === 'drop-response') return response.destroy();
    return sendJson(200, result, {
      ...createRateLimitHeaders(2_499, Date.now() + 3_600_000),
      'x-complexity': request.complexity,
    });
  }

  const server = createServer((incoming, response) => {
    handleRequest(incoming, response).catch((error) => response.writeHead(500).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}/graphql`;

  return {
    ...workspace,
    storage,
    url,
    apiKey,
    /** Points a forman process at this server. */
    env: { LINEAR_API_KEY: apiKey, LINEAR_API_URL: url },
    requests,
    violations,
    /** Applies `fault` to the next `times` requests (may be Infinity), restricted to `operation` if it is given. */
    injectFault(fault: LinearFault, { operation, times = 1 }: { operation?: string; times?: number } = {}): void {
      faults.push({ fault, operation, times });
    },
    clearFaults(): void {
      faults = [];
    },
    onRequest(newHook: RequestHook | undefined): void {
      hook = newHook;
    },
    async stop(): Promise<void> {
      if (!server.listening) return;
      storage.uploadHost.stop();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

function isFault(value: unknown): value is LinearFault {
  return typeof value === 'object' && value !== null && 'kind' in value;
}

function createErrorBody(code: string, type: string, message: string): object {
  return { errors: [{ message, extensions: { code, type } }] };
}

function createRateLimitHeaders(remaining: number, resetAt: number): Record<string, number> {
  return {
    'x-ratelimit-requests-limit': 2_500,
    'x-ratelimit-requests-remaining': remaining,
    'x-ratelimit-requests-reset': resetAt,
    'x-ratelimit-complexity-limit': 3_000_000,
    'x-ratelimit-complexity-remaining': 2_900_000,
    'x-ratelimit-complexity-reset': Date.now() + 3_600_000,
  };
}
