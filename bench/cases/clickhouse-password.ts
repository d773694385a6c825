import { clickhouseImage } from '../../test/support/real-node/images.ts';
import type { Case } from '../case.ts';
import { complete, verifyAnswers } from '../installations.ts';
import { Lab } from '../lab.ts';

export default {
  summary: 'from a new password until a ClickHouse of SIZE x 2 hosts reports it complete',
  size: 2,
  realNode: true,
  measure: (contender, shards) =>
    Lab.onRealNode([clickhouseImage()], async (lab) => {
      lab.start(contender);
      await complete(lab, 'create', { shards });
      await lab.quiet();
      const users = { 'app/password': 'second', 'app/networks/ip': '::/0' };
      const { seconds, writes } = await complete(lab, 'password', { shards, configuration: { users } });
      await verifyAnswers(lab, 2 * shards, 'SELECT 1', '1', 'second');
      return { 'time, s': seconds, writes };
    }),
} satisfies Case;
