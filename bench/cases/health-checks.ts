import type { Case } from '../case.ts';
import { Lab } from '../lab.ts';
import { createServing, inSync, verifyData, withServers } from '../serving.ts';

export default {
  summary: 'at rest with SIZE three-pod resources whose servers answer',
  size: 20,
  measure: (contender, size) =>
    Lab.use(withServers, async (lab) => {
      const running = lab.start(contender);
      const names = Array.from({ length: size }, (_, index) => `cache-${index}`);
      for (const name of names) await createServing(lab, name);
      await lab.quiet();
      const share = await running.cpuPercent();
      for (const name of names) await verifyData(await inSync(lab, name));
      return { 'CPU, % of a core': share, 'peak memory, MiB': running.peakMiB };
    }),
} satisfies Case;
