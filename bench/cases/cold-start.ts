import pMap from 'p-map';
import { renderOffline } from '../../src/engine/render/offline.ts';
import type { Operator } from '../../src/index.ts';
import { dragonfly } from '../../src/operators/dragonfly/index.ts';
import type { Live } from '../../src/testing/user.ts';
import type { Case } from '../case.ts';
import { CONCURRENCY, createFleet, dragonflyNamed, fleetWritten, verifyFleet } from '../dragonflies.ts';
import { Lab } from '../lab.ts';

async function objectsOf(resource: Live): Promise<object[]> {
  const { apiVersion, kind, metadata } = resource;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  const { objects } = await renderOffline(dragonfly as Operator, resource, []);
  return objects.map((object) => ({ ...object, metadata: { ...object.metadata, ownerReferences } }));
}

export default {
  summary: "from the operator's start until each of SIZE Dragonfly resources has its objects and status",
  size: 1000,

  measure: (contender, size) =>
    Lab.use({}, async (lab) => {
      const fleet = await createFleet(lab, size);
      const first = lab.start(contender);
      const seconds = ((await fleetWritten(lab, size)) - first.startedAt) / 1000;
      await lab.quiet();
      const { peakMiB, cpuSeconds } = first;
      await first.stop();
      const [requests, writes] = [await lab.requests(), await lab.writes()];
      await verifyFleet(lab, fleet);
      if ((await lab.list('Dragonfly')).some(({ status }) => !status?.phase))
        throw new Error('A status is missing.');
      if ((await lab.list('Pod')).length)
        throw new Error('Pods were created, and took time from the operator.');

      // One new resource shows that the second process is at work, so that its silence means something.
      await lab.create(dragonflyNamed('newcomer'));
      lab.start(contender);
      await fleetWritten(lab, size + 1);
      await lab.quiet(Math.max(3000, Math.min(seconds * 1000, 15_000)));
      const again = (await lab.writes())
        .slice(writes.length)
        .filter(({ name }) => !name?.startsWith('newcomer'));

      return {
        'time, s': seconds,
        'CPU time, s': cpuSeconds,
        'writes a resource': writes.length / size,
        'reads outside the watches': requests.length - writes.length,
        'peak memory, MiB': peakMiB,
        'writes after a restart': again.length,
      };
    }),

  floor: {
    name: 'bare client',
    // It starts with the objects in hand, and writes no status.
    measure: (size) =>
      Lab.use({}, async (lab) => {
        const fleet = await createFleet(lab, size);
        const objects = (await Promise.all(fleet.map(objectsOf))).flat();
        const startedAt = Date.now();
        await pMap(objects, (object) => lab.create(object), { concurrency: CONCURRENCY });
        const seconds = (Date.now() - startedAt) / 1000;
        await verifyFleet(lab, fleet);
        return { 'time, s': seconds };
      }),
  },
} satisfies Case;
