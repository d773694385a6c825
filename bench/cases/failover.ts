import type { Case } from '../case.ts';
import { Lab } from '../lab.ts';
import { createServing, timeFailovers, withServers } from '../serving.ts';

export default {
  summary: "from killing a three-pod Dragonfly's master to a new one in the Service, SIZE times",
  size: 100,
  measure: (contender, size) =>
    Lab.use(withServers, async (lab) => {
      lab.start(contender);
      await createServing(lab, 'victim');
      return timeFailovers(lab, 'victim', size);
    }),
} satisfies Case;
