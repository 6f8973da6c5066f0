import { type Environment, getFormanHome } from '../config/paths.js';
import { UserError } from '../domain/errors.js';
import { readUiRecord, type ServerRecord } from './process/process-files.js';

/** The address of a Temporal server. */
export interface ServerTarget {
  address: string;
  namespace: string;
  /** The value of TEMPORAL_UI_URL. Null for the built-in server. */
  uiUrl: string | null;
  /** FORMAN_HOME. */
  home: string;
  /** True if TEMPORAL_ADDRESS names the server, so forman does not manage it. */
  external: boolean;
}

export function getExternalTarget(ambient: Environment): ServerTarget | null {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace, TEMPORAL_UI_URL: uiUrl } = ambient;
  if (address && /[\s/]/.test(address))
    throw new UserError('engine', 'TEMPORAL_ADDRESS is not an address. Give it as host:port, with no scheme or path.');
  return address
    ? {
        address,
        namespace: namespace || 'default',
        uiUrl: uiUrl?.replace(/\/+$/, '') || null,
        home: getFormanHome(ambient),
        external: true,
      }
    : null;
}

export function getLocalTarget(home: string, { port }: ServerRecord): ServerTarget {
  return { address: `127.0.0.1:${port}`, namespace: 'default', uiUrl: null, home, external: false };
}

/** Returns the URL of the Temporal UI, and the URL fragment with which a browser may decrypt its payloads. */
export function locateUi(target: ServerTarget): { url: string; fragment: string } | null {
  const { uiUrl } = target;
  const record = readUiRecord(target);
  if (record?.upstreamUrl === uiUrl)
    return { url: `http://127.0.0.1:${record.port}`, fragment: `#token=${record.token}` };
  return uiUrl ? { url: uiUrl, fragment: '' } : null;
}

/**
 * Returns the Temporal UI URL of `workflowId`, or of the workflow list if it is omitted. It holds a credential, so it
 * must not be stored or sent to a service.
 */
export function getWorkflowUrl(target: ServerTarget, workflowId?: string): string | null {
  const ui = locateUi(target);
  const path = `/namespaces/${encodeURIComponent(target.namespace)}/workflows${workflowId ? `/${workflowId}` : ''}`;
  return ui && `${ui.url}${path}${ui.fragment}`;
}
