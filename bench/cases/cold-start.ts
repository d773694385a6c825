import type { Case } from '../case.ts';
import { applyingClient, bareClient } from '../clients.ts';
import { createFleet, dragonflyNamed, fleetWritten, verifyFleet } from '../dragonflies.ts';
import { Lab } from '../lab.ts';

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

  floors: { 'bare client': bareClient, 'applying client': applyingClient },
} satisfies Case;
