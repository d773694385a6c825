import { setTimeout as sleep } from 'node:timers/promises';
import { type Case, median, percentile } from '../case.ts';
import { annotateService, createFleet, fleetWritten } from '../dragonflies.ts';
import { Lab } from '../lab.ts';

const PER_SECOND = 100;

export default {
  summary: `from a change to the write of its Service, as each of SIZE resources changes, ${PER_SECOND} a second`,
  size: 1000,
  measure: (contender, size) =>
    Lab.use({}, async (lab) => {
      const fleet = await createFleet(lab, size);
      lab.start(contender);
      await fleetWritten(lab, size);
      await lab.quiet();

      const changes = await Promise.all(
        fleet.map(async (resource, index) => {
          await sleep((1000 * index) / PER_SECOND);
          const at = Date.now();
          await annotateService(lab, resource, 'changed');
          return [resource.metadata.name, at] as const;
        }),
      );
      await lab.until(
        'every Service to change',
        async () => {
          const changed = (await lab.list('Service')).filter(
            ({ metadata }) => metadata.annotations?.round === 'changed',
          );
          return changed.length === size;
        },
        2000,
      );

      const waiting = new Map(changes);
      const delays = (await lab.writes()).flatMap(({ resource, name = '', at }) => {
        const delay = Date.parse(at) - Number(waiting.get(name));
        return resource === 'services' && delay >= 0 && waiting.delete(name) ? [delay] : [];
      });
      return { 'median, ms': median(delays), '99th percentile, ms': percentile(delays, 0.99) };
    }),
} satisfies Case;
