import { expect, test } from '@jest/globals';
import { formatTime } from '../../../src/cli/output.js';

test('formatTime includes the date unless it is today', () => {
  const today = new Date(2030, 2, 4, 23);
  const times = [new Date(2030, 2, 4, 5, 6, 7), new Date(2030, 11, 4, 15, 16, 17), new Date(2029, 2, 4)];
  expect(times.map((time) => formatTime(time.toISOString(), today))).toEqual([
    '05:06:07',
    'Dec 04 15:16:17',
    'Mar 04 00:00:00',
  ]);
});
