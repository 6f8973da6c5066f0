import type { VNode } from 'preact';

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DATE_FORMAT = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** Shows the ISO 8601 `time` in the viewer's time zone and locale, with its date unless that is today. */
export function LocalTime({ time }: { time: string }): VNode {
  const date = new Date(time);
  // A log file is untrusted, and formatting an invalid date throws.
  if (Number.isNaN(date.getTime())) return <time>{time}</time>;
  const isToday = date.toDateString() === new Date().toDateString();
  return <time dateTime={time}>{`${isToday ? '' : `${DATE_FORMAT.format(date)}, `}${TIME_FORMAT.format(date)}`}</time>;
}
