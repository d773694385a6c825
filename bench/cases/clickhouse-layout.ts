import { Live } from '../../src/engine/live.ts';
import type { Operator, Resource } from '../../src/engine/operator.ts';
import { planObjects } from '../../src/engine/plan/objects.ts';
import { RECORD_VERSION } from '../../src/engine/record.ts';
import { documentSources } from '../../src/engine/render/offline.ts';
import { render } from '../../src/engine/render/render.ts';
import { readManifests } from '../../src/kube/manifest.ts';
import { clickhouse } from '../../src/operators/clickhouse/index.ts';
import { type Case, type Figures, median } from '../case.ts';

const operator = clickhouse as Operator;

async function measureLayout(shardsCount: number, replicasCount: number, times: number): Promise<Figures> {
  const documents = (await readManifests(['examples/clickhouse.yaml'])).map(({ object }) => object);
  const resource = documents.at(-1) as Resource<{ configuration: { clusters: object[] } }>;
  Object.assign(resource.metadata, { namespace: 'default', uid: 'bench' });
  Object.assign(resource.spec.configuration.clusters[0] ?? {}, { layout: { shardsCount, replicasCount } });
  const [record, sources] = [{ version: RECORD_VERSION }, documentSources(documents, 'default')];

  const samples: number[] = [];
  let bytes = 0;
  for (let run = 0; run < times; run++) {
    const before = process.cpuUsage();
    const live = new Live(resource, []);
    const desired = await render(operator, { resource, record, live, sources, environment: {}, now: 0 });
    const { stages } = planObjects({ operator, resource, record, desired, live });
    const { user, system } = process.cpuUsage(before);
    samples.push((user + system) / 1000);
    const hosts = shardsCount * replicasCount;
    if (stages.flat(2).length < 3 * hosts) throw new Error(`The plan does not create ${hosts} hosts.`);
    bytes = JSON.stringify([desired.objects, desired.workloads.map(({ object }) => object)]).length;
  }
  const shape = `${shardsCount} x ${replicasCount}`;
  return { [`${shape}, ms`]: median(samples), [`${shape}, µs for each KB`]: (median(samples) * 1e6) / bytes };
}

export default {
  summary: 'the CPU time to render and plan a new ClickHouse of 4, 300 and 900 hosts, each SIZE times',
  size: 15,
  keelsonOnly: true,
  async measure(_, size) {
    // The largest goes first, so that the smallest is not timed on cold code.
    const largest = await measureLayout(300, 3, size);
    return { ...(await measureLayout(2, 2, size)), ...(await measureLayout(100, 3, size)), ...largest };
  },
} satisfies Case;
