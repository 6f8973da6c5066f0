/** Every UTC offset is a multiple of this, so a period belongs to one day in any time zone. */
export const PERIOD_MS = 900_000;
export const DAY_MS = 86_400_000;

/** Formatting is slow, so each time zone's results are kept by period. */
const calendars = new Map<string, { format: Intl.DateTimeFormat; days: Map<number, string> }>();

/** Returns the date of `time` as YYYY-MM-DD. A null `timeZone` is the local one, for which ICU is not loaded. */
export function getDay(time: number, timeZone: string | null): string {
  if (timeZone === null) return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const calendar = calendars.get(timeZone) ?? {
    format: new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' }),
    days: new Map<number, string>(),
  };
  calendars.set(timeZone, calendar);
  const period = Math.floor(time / PERIOD_MS);
  const date = calendar.days.get(period) ?? formatDate(calendar.format.formatToParts(time));
  calendar.days.set(period, date);
  return date;
}

function formatDate(parts: Intl.DateTimeFormatPart[]): string {
  const { year, month, day } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return `${year}-${month}-${day}`;
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(getDay(0, name));
  } catch {
    return false;
  }
}
