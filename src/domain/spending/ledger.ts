import { PERIOD_MS } from './day.js';

// A ledger is one TSV file a day. Columns: name, usd, "estimated" or empty, time, session, session total. Version 1
// wrote only the first two or three.

/** The names under which sessions that belong to no ticket are recorded. */
export const ACTIVITY_LABELS = { assistant: 'The assistant', push: 'Drafting tickets', plan: 'Writing plans' } as const;
export type SpendingActivity = keyof typeof ACTIVITY_LABELS;

export interface Cost {
  usd: number;
  estimated: boolean;
}

export interface LedgerEntry extends Cost {
  /** A ticket id or a `SpendingActivity`. */
  name: string;
  /** In epoch milliseconds. */
  time: number;
}

/** One cost report, which raised the cost of `session` by `usd` to `sessionUsd`. */
export interface LedgerRow extends LedgerEntry {
  session: string;
  sessionUsd: number;
}

export function formatLedgerRow({ name, usd, estimated, time, session, sessionUsd }: LedgerRow): string {
  return [name, usd, estimated ? 'estimated' : '', new Date(time).toISOString(), session, sessionUsd].join('\t');
}

export interface LedgerParser {
  addLine(line: string): void;
  /** The rows so far, summed by name and period. */
  listEntries(): LedgerEntry[];
}

/** Parses the ledger file of `day`. It skips invalid lines, and counts each part of a session's cost once. */
export function createLedgerParser(day: string): LedgerParser {
  const entries = new Map<string, LedgerEntry>();
  const sessionTotals = new Map<string, number>();
  const localNoon = new Date(`${day}T12:00`).getTime();
  return {
    addLine(line) {
      const [name = '', amount, flag, timestamp = '', session, total] = line.trimEnd().split('\t');
      let usd = Number(amount);
      if (!Number.isFinite(usd)) return;
      // A crash between the writes of the ledger and of the session's journal makes the retry report a part again.
      if (session && Number(total) >= usd) {
        const previousUsd = sessionTotals.get(session) ?? 0;
        usd = Math.min(usd, Number(total) - previousUsd);
        sessionTotals.set(session, Math.max(previousUsd, Number(total)));
      }
      if (usd <= 0) return;
      const time =
        Math.floor(((timestamp.endsWith('Z') && Date.parse(timestamp)) || localNoon) / PERIOD_MS) * PERIOD_MS;
      const key = `${time}\t${name}`;
      const previous = entries.get(key);
      const estimated = flag === 'estimated' || Boolean(previous?.estimated);
      entries.set(key, { name, time, usd: usd + (previous?.usd ?? 0), estimated });
    },
    listEntries: () => [...entries.values()],
  };
}
