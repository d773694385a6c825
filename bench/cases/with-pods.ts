import type { Case } from '../case.ts';
import { createFleet, fleetWritten, verifyFleet } from '../dragonflies.ts';
import { Lab } from '../lab.ts';

export default {
  summary: 'a cold start of SIZE resources, until each has three pods, which are Ready and run no server',
  size: 1000,
  measure: (contender, size) =>
    Lab.use({ programs: {} }, async (lab) => {
      const fleet = await createFleet(lab, size);
      const running = lab.start(contender);
      await fleetWritten(lab, size);
      const allReady = async (): Promise<boolean> =>
        (await lab.list('StatefulSet')).every(({ status }) => status.readyReplicas === 3);
      await lab.until('every pod', allReady, 5000);
      const share = await running.cpuPercent();
      await verifyFleet(lab, fleet);
      return {
        'peak memory, MiB': running.peakMiB,
        'CPU afterwards, % of a core': share,
        'writes a resource': (await lab.writes()).length / size,
      };
    }),
} satisfies Case;
