import { NifiStandIn } from '../../test/nifi/stand-in/index.ts';
import type { Case } from '../case.ts';
import { Lab } from '../lab.ts';
import { nifiOf } from '../nifi.ts';

export default {
  summary: 'over the first minute of a scale-down from SIZE NiFi nodes (stand-ins) that answer only errors',
  size: 3,
  keelsonOnly: true,
  measure(contender, size) {
    const nifi = new NifiStandIn();
    return Lab.use({ programs: { 'apache/nifi': nifi.program } }, async (lab) => {
      const running = lab.start(contender);
      const resource = await lab.apply(nifiOf(size));
      const reaches = (nodes: number) =>
        lab.until(`${nodes} nodes to run`, async () => {
          const { state, nodesState = {} } = (await lab.get(resource)).status ?? {};
          return state === 'ClusterRunning' && Object.keys(nodesState).length === nodes;
        });
      await reaches(size);
      await lab.quiet();

      const before = nifi.calls.length;
      nifi.failWith = 500;
      await lab.apply(nifiOf(size - 1));
      const share = ((await running.cpuPercent()) + (await running.cpuPercent())) / 2;
      const calls = nifi.calls.length - before;
      if ((await lab.list('Pod')).length !== size) throw new Error('A pod was deleted while NiFi failed.');
      nifi.failWith = undefined;
      await reaches(size - 1);
      return { 'CPU, % of a core': share, 'calls to NiFi': calls };
    });
  },
} satisfies Case;
