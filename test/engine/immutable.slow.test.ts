import { describe } from 'vitest';
import { everyKillPoint, test } from '../support/index.ts';
import { approve, type Change, changes } from './changes.ts';
import { manifest, nameOfMember, type Shape, uids, withFlock } from './flock.ts';

const scaleDown: Change = {
  name: 'two members leave',
  from: { storage: { size: '1Gi', delete: true } },
  to: { size: 1, storage: { size: '1Gi', delete: true } },
  restarts: false,
  async check(bed, shape) {
    await bed.eventually(
      async () =>
        Object.keys(await uids(bed, 'PersistentVolumeClaim')).join() === `data-${nameOfMember(shape, 0)}`,
    );
  },
};

/** `KEELSON_EVERY_SHAPE=1` tries each change in each shape. Otherwise the shapes take turns. */
const shapesFor = (index: number): Shape[] =>
  process.env.KEELSON_EVERY_SHAPE
    ? ['ordinals', 'sets', 'pods']
    : [(['ordinals', 'sets', 'pods', 'ordinals', 'ordinals', 'sets'] as const)[index]!];

describe('killed after any one write, the operator still finishes', () => {
  for (const [index, change] of [...changes, scaleDown].entries()) {
    for (const shape of shapesFor(index).filter((each) => !change.setsOnly || each !== 'pods')) {
      test(`when ${change.name}, with members as ${shape}`, { timeout: 600_000 }, async ({
        start,
        expect,
      }) => {
        const records = new Map();
        await everyKillPoint(
          () => start(withFlock()),
          {
            async arrange(bed) {
              await bed.apply(manifest({ shape, ...change.from }));
              await bed.ready('Flock/f');
              records.set(bed, await bed.recordPods());
            },
            async act(bed) {
              await bed.apply(manifest({ shape, ...change.to }));
              if (change.approve) await approve(bed);
            },
            async assert(bed) {
              const { status } = await bed.ready('Flock/f');
              await change.check(bed, shape);
              const pods = records.get(bed);
              const size = change === scaleDown ? 1 : 3;
              expect(pods.restarted).toHaveLength(change.restarts ? 3 : 3 - size);
              expect(pods.lowestReady).toBe(change.restarts ? 2 : size);
              expect(await bed.list('Pod', 'role=leader')).toHaveLength(1);
              expect([status.record.replacing, Object.keys(status.record.roster).length]).toEqual([
                undefined,
                size,
              ]);
            },
          },
          { concurrency: 6 },
        );
      });
    }
  }
});
