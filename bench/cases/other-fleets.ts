import { readFile } from 'node:fs/promises';
import pMap from 'p-map';
import { connectionTo } from '../../src/sandbox/access.ts';
import { User } from '../../src/testing/user.ts';
import type { Case, Contender, Figures } from '../case.ts';
import { CONCURRENCY } from '../dragonflies.ts';
import { Lab } from '../lab.ts';

/** By the name of its file in `examples/`, the plural of a resource. */
const FLEETS = {
  clickhouse: 'clickhouseinstallations',
  nifi: 'nificlusters',
  'nats-streaming': 'natsstreamingclusters',
  'runtime-component': 'runtimecomponents',
};

function measureFleet(contender: Contender, size: number, example: string, plural: string): Promise<Figures> {
  return Lab.use({}, async (lab) => {
    const manifests = await readFile(`examples/${example}.yaml`, 'utf8');
    const namespaces = Array.from({ length: size }, (_, index) => `team-${index}`);
    const settle = async (namespace: string): Promise<void> => {
      await lab.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
      const team = new User(connectionTo(lab.plane.access, { namespace }));
      await team.create(manifests).finally(() => team.close());
    };
    await pMap(namespaces, settle, { concurrency: CONCURRENCY });

    const running = lab.start(contender);
    await lab.until(`${size} ${plural} to have a status`, async () => {
      const statuses = (await lab.writes()).filter(({ resource }) => resource === plural);
      return new Set(statuses.map(({ namespace }) => namespace)).size === size;
    });
    await lab.quiet();
    const writes = await lab.writes();
    const refused = writes.find(({ code }) => code >= 400 && code !== 409);
    if (refused) throw new Error(`A write was refused: ${JSON.stringify(refused)}`);
    const ms = Math.max(...writes.map(({ at }) => Date.parse(at))) - running.startedAt;
    return {
      [`${example}, ms a resource`]: ms / size,
      [`${example}, CPU ms a resource`]: (1000 * running.cpuSeconds) / size,
      [`${example}, writes a resource`]: writes.length / size,
      [`${example}, peak memory, MiB`]: running.peakMiB,
    };
  });
}

export default {
  summary: 'a cold start on SIZE copies of each example but Dragonfly’s, until the last write; no pod runs',
  size: 200,
  keelsonOnly: true,
  async measure(contender, size) {
    const figures: Figures = {};
    for (const [example, plural] of Object.entries(FLEETS))
      Object.assign(figures, await measureFleet(contender, size, example, plural));
    return figures;
  },
} satisfies Case;
