import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createKeyedMutex } from '../../../../src/activities/runtime/keyed-mutex.js';

test('a shared read starts after each of its callers called, and never overlaps another read', async () => {
  const property = fc.asyncProperty(fc.scheduler(), fc.integer({ min: 1, max: 12 }), async (scheduler, callerCount) => {
    const { shareRead } = createKeyedMutex();
    let [clock, activeReads] = [0, 0];
    const read = async () => {
      const startedAt = ++clock;
      expect(++activeReads).toBe(1);
      await scheduler.schedule(Promise.resolve());
      activeReads--;
      return startedAt;
    };
    const calls = Array.from({ length: callerCount }, async () => {
      await scheduler.schedule(Promise.resolve());
      const calledAt = ++clock;
      expect(await shareRead('branches', read)).toBeGreaterThan(calledAt);
    });
    await scheduler.waitFor(Promise.all(calls));
  });
  await fc.assert(property, { seed: 1 });
});

test('concurrent callers share one read, and a failed read does not affect later reads', async () => {
  const { shareRead } = createKeyedMutex();
  let readCount = 0;
  const countRead = async () => ++readCount;
  await expect(shareRead('branches', () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  expect(await Promise.all([1, 2, 3].map(() => shareRead('branches', countRead)))).toEqual([1, 1, 1]);
});

test('every item is in exactly one batch, which its caller receives, and batches never overlap exclusive actions', async () => {
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.array(fc.boolean(), { maxLength: 12 }),
    async (scheduler, batchedFlags) => {
      const { runExclusive, runBatched } = createKeyedMutex();
      const processed: number[] = [];
      let activeCount = 0;
      const processBatch = async (items: number[]) => {
        const batch = [...items];
        expect(++activeCount).toBe(1);
        await scheduler.schedule(Promise.resolve());
        activeCount--;
        processed.push(...batch);
        return batch;
      };
      const calls = batchedFlags.map(async (batched, item) => {
        await scheduler.schedule(Promise.resolve());
        expect(
          await (batched ? runBatched('run', item, processBatch) : runExclusive('run', () => processBatch([item]))),
        ).toContain(item);
      });
      await scheduler.waitFor(Promise.all(calls));
      expect(processed.sort((a, b) => a - b)).toEqual([...batchedFlags.keys()]);
    },
  );
  await fc.assert(property, { seed: 1 });
});
