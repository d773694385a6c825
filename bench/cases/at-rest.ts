import type { Case } from '../case.ts';
import { createFleet, fleetWritten, verifyFleet } from '../dragonflies.ts';
import { Lab } from '../lab.ts';

export default {
  summary: 'with SIZE settled resources and no pods, so with no health checks',
  size: 1000,
  measure: (contender, size) =>
    Lab.use({}, async (lab) => {
      const fleet = await createFleet(lab, size);
      const running = lab.start(contender);
      await fleetWritten(lab, size);
      await lab.quiet();
      const share = await running.cpuPercent();
      await verifyFleet(lab, fleet);
      return { 'CPU, % of a core': share };
    }),
} satisfies Case;
