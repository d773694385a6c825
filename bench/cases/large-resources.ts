import { hasCondition } from '../../src/index.ts';
import { kinds } from '../../src/kube/kinds.ts';
import type { Case, Contender, Figures } from '../case.ts';
import { dragonflyNamed } from '../dragonflies.ts';
import { Lab } from '../lab.ts';
import { nifiOf } from '../nifi.ts';

const metadata = { name: 'large' };
const RESOURCES: Record<string, (pods: number) => object> = {
  Dragonfly: (replicas) => dragonflyNamed(metadata.name, { replicas }),
  NiFi: nifiOf,
  RuntimeComponent: (replicas) => ({
    apiVersion: 'rc.app.stacks/v1',
    kind: 'RuntimeComponent',
    metadata,
    spec: { applicationImage: 'app', replicas, statefulSet: {} },
  }),
};

function cpuMsFor(contender: Contender, resource: object, pods: number): Promise<number> {
  return Lab.use({ programs: {} }, async (lab) => {
    const running = lab.start(contender);
    await lab.create(dragonflyNamed('warm-up', { replicas: 0 }));
    await lab.until('the operator to start', async () => (await lab.writes()).length);
    await lab.quiet(1000);
    const before = running.cpuSeconds;
    await lab.create(resource);
    await lab.until(`${pods} pods`, async () => {
      const all = await lab.client.list(kinds.Pod);
      return all.filter((pod) => hasCondition(pod, 'Ready')).length === pods;
    });
    await lab.quiet(1000);
    return 1000 * (running.cpuSeconds - before);
  });
}

export default {
  summary:
    'the CPU time to bring up one resource of SIZE pods, and one of a tenth of that; pods run no server',
  size: 100,
  keelsonOnly: true,
  async measure(contender, size) {
    const figures: Figures = {};
    for (const [name, resourceOf] of Object.entries(RESOURCES)) {
      for (const pods of [Math.ceil(size / 10), size])
        figures[`${name} of ${pods}, CPU ms a pod`] =
          (await cpuMsFor(contender, resourceOf(pods), pods)) / pods;
    }
    return figures;
  },
} satisfies Case;
