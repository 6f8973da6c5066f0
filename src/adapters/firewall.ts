import { ServiceError } from '../domain/errors.js';
import { toSingleLine } from '../domain/text.js';

/**
 * A 4xx response whose body is not in the service's format. A firewall or proxy sent it, so the request had no effect.
 */
export class FirewallError extends ServiceError {
  readonly responseSummary: string;
  constructor(
    readonly service: string,
    readonly status: number,
    title: string,
  ) {
    const responseSummary = `HTTP ${status}${title ? `, "${toSingleLine(title, 100)}"` : ''}`;
    super(
      'outage',
      `A firewall or proxy responded instead of ${service} (${responseSummary}). Check the network or the VPN.`,
    );
    this.responseSummary = responseSummary;
  }
}

export const extractHtmlTitle = (html: string): string => /<(?:title|h1)\b[^>]*>([^<]+)/i.exec(html)?.[1] ?? '';

/** Excludes 401, which is an authentication error, and 408, 409 and 429, which are transient, whoever sent them. */
export const isFirewallStatus = (status: number): boolean =>
  status >= 400 && status < 500 && ![401, 408, 409, 429].includes(status);

/**
 * Calls `send` and classifies a firewall block with `probe`, a read-only request. If `probe` is blocked too, the error
 * is an `outage`. If only `send` is blocked (for example a comment that quotes SQL), the error is `refused`, because
 * retrying would delay every later write forever.
 */
export async function withFirewallDetection<T>(send: () => Promise<T>, probe: () => Promise<unknown>): Promise<T> {
  // Two attempts, so that the write is not dropped if the block ended just before the probe.
  for (let attempt = 1; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof FirewallError)) throw error;
      await probe();
      if (attempt === 1) continue;
      throw new ServiceError(
        'refused',
        `A firewall or proxy blocks this request to ${error.service} (${error.responseSummary}) but allows others. ` +
          'It probably filters on the request body; contact its administrator.',
      );
    }
  }
}
