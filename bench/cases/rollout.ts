import { dragonflyImage } from '../../test/support/real-node/images.ts';
import type { Case } from '../case.ts';
import { Lab } from '../lab.ts';
import { timeRollouts } from '../serving.ts';

export default {
  summary: "SIZE rollouts of a three-pod Dragonfly in real containers, with each operator's own probes",
  size: 1,
  realNode: true,
  measure: async (contender, size) =>
    Lab.onRealNode([await dragonflyImage()], (lab) => {
      lab.start(contender);
      return timeRollouts(lab, size);
    }),
} satisfies Case;
