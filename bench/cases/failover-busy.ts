import pMap from 'p-map';
import type { Case } from '../case.ts';
import { annotateService, CONCURRENCY, createFleet, fleetWritten } from '../dragonflies.ts';
import { Lab } from '../lab.ts';
import { createServing, timeFailovers, withServers } from '../serving.ts';

const FAILOVERS = 20;

export default {
  summary: `${FAILOVERS} failovers while SIZE other resources, of no pods, are changed over and over`,
  size: 1000,
  measure: (contender, size) =>
    Lab.use(withServers, async (lab) => {
      const fleet = await createFleet(lab, size, { replicas: 0 });
      lab.start(contender);
      await fleetWritten(lab, size, ['statefulsets', 'services']);
      await createServing(lab, 'victim');
      let busy = true;
      const change = async (): Promise<void> => {
        for (let round = 0; busy; round++) {
          await pMap(fleet, (resource) => annotateService(lab, resource, String(round)), {
            concurrency: CONCURRENCY,
          });
        }
      };
      const [figures] = await Promise.all([
        timeFailovers(lab, 'victim', FAILOVERS).finally(() => (busy = false)),
        change(),
      ]);
      return figures;
    }),
} satisfies Case;
