import { clickhouseImage } from '../../test/support/real-node/images.ts';
import type { Case } from '../case.ts';
import { complete, HOSTS, verifyAnswers } from '../installations.ts';
import { Lab } from '../lab.ts';

export default {
  summary:
    'the creation of a ClickHouse of SIZE x 2 hosts, and then a rollout, each until it reports complete',
  size: 10,
  realNode: true,
  measure: (contender, shards) =>
    Lab.onRealNode([clickhouseImage()], async (lab) => {
      lab.start(contender);
      // This keeps the operator's own start out of the time.
      await complete(lab, 'start', { replicas: 1 }, 'first');
      const creation = await complete(lab, 'create', { shards });
      const members = "SELECT count() FROM system.clusters WHERE cluster = 'main'";
      await verifyAnswers(lab, 2 * shards, members, `${2 * shards}`);
      await lab.quiet();

      const before = new Set((await lab.list('Pod', HOSTS)).map(({ metadata }) => metadata.uid));
      const rollout = await complete(lab, 'roll', {
        shards,
        container: { env: [{ name: 'ROUND', value: '2' }] },
      });
      await verifyAnswers(lab, 2 * shards, members, `${2 * shards}`);
      const spared = (await lab.list('Pod', HOSTS)).find(({ metadata }) => before.has(metadata.uid));
      if (spared) throw new Error(`${spared.metadata.name} was not replaced.`);
      return {
        'creation, s': creation.seconds,
        'creation, writes': creation.writes,
        'rollout, s': rollout.seconds,
        'rollout, writes': rollout.writes,
      };
    }),
} satisfies Case;
