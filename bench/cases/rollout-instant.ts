import type { Case } from '../case.ts';
import { Lab } from '../lab.ts';
import { timeRollouts, withServers } from '../serving.ts';

export default {
  summary: 'SIZE rollouts of a three-pod Dragonfly on the simulated node, where a pod is ready at once',
  size: 7,
  measure: (contender, size) =>
    Lab.use(withServers, (lab) => {
      lab.start(contender);
      return timeRollouts(lab, size);
    }),
} satisfies Case;
