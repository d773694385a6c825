import { expect } from 'vitest';
import { nifi } from '../../src/operators/nifi/index.ts';
import type { Bed, TestbedOptions } from '../support/index.ts';
import { loadProperties } from './stand-in/config.ts';
import { NifiStandIn } from './stand-in/index.ts';

export const NEWER = 'nifi.konpyutaika.com/v1';
export const OLDER = 'nifi.orange.com/v1alpha1';

export type Scene = Bed & { nifi: NifiStandIn };

/** A testbed with the NiFi operators, whose pods run the stand-in. */
export async function scene(
  start: (options?: TestbedOptions) => Promise<Bed>,
  options: TestbedOptions = {},
): Promise<Scene> {
  const standIn = new NifiStandIn();
  const bed = await start({ operators: nifi, programs: { 'apache/nifi': standIn.program }, ...options });
  return Object.assign(bed, { nifi: standIn });
}

export const ref = (kind: string, name: string, apiVersion = NEWER) => ({
  apiVersion,
  kind,
  metadata: { name },
});
export const ETL = ref('NifiCluster', 'etl');

export const storage = (name: string, mountPath: string, extra: object = {}) => ({
  name,
  mountPath,
  pvcSpec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  ...extra,
});

/** One claim that holds both of the repositories in which FlowFiles are queued, and the flow. */
export const durable = (extra?: object) => ({
  nodeConfigGroups: { main: { storageConfigs: [storage('state', '/opt/nifi/data', extra)] } },
  readOnlyConfig: {
    nifiProperties: {
      overrideConfigs: [
        'nifi.flowfile.repository.directory=../data/flowfiles',
        'nifi.content.repository.directory.default=../data/content',
      ].join('\n'),
    },
  },
});

export const nodes = (...ids: number[]) => ids.map((id) => ({ id, nodeConfigGroup: 'main' }));

export const listeners = (web: 'http' | 'https', ...more: object[]) => [
  { name: 'web', type: web, containerPort: web === 'http' ? 8080 : 8443 },
  { name: 'peers', type: 'cluster', containerPort: 6007 },
  ...more,
];

export const secure = {
  listenersConfig: { internalListeners: listeners('https'), sslSecrets: { create: true } },
};

export function etl(ids: number[], spec: object = {}, apiVersion = NEWER) {
  return {
    ...ref('NifiCluster', 'etl', apiVersion),
    spec: {
      clusterImage: 'apache/nifi:1.28.1',
      zkAddress: 'zk:2181',
      service: { headlessEnabled: true },
      listenersConfig: { internalListeners: listeners('http') },
      ...durable(),
      nodes: nodes(...ids),
      ...spec,
    },
  };
}

export async function running(bed: Scene, cluster: ReturnType<typeof etl>) {
  return bed.ready(await bed.apply(cluster), 150_000);
}

/** Each pod's UID, by its host name. */
export async function podUids(bed: Bed) {
  return Object.fromEntries((await bed.list('Pod')).map((pod) => [pod.spec.hostname, pod.metadata.uid]));
}

export async function names(bed: Bed, kind: string, selector?: string) {
  return (await bed.list(kind, selector)).map(({ metadata }) => metadata.name);
}

/** Checks that Kubernetes and NiFi both have exactly these nodes. */
export async function expectNodes(bed: Scene, ids: number[], cluster = 'etl') {
  const hosts = ids.map((id) => `${cluster}-${id}-node`);
  expect(bed.nifi.members()).toEqual(Object.fromEntries(hosts.map((host) => [host, 'CONNECTED'])));
  expect(Object.keys(await podUids(bed))).toEqual(hosts);
}

export async function propertiesOf(bed: Bed, id: number) {
  const { data } = await bed.get(`Secret/etl-config-${id}`);
  return Object.fromEntries(loadProperties(Buffer.from(data['nifi.properties'], 'base64').toString()));
}

/** Takes node 1 out of a cluster of two, and puts it back while the other takes none of its FlowFiles. */
export async function reverseMidOffload(bed: Scene) {
  const node = Object.assign(bed.nifi.node('etl-1-node'), { backPressure: true });
  await bed.apply(etl([0]));
  await bed.eventually(() => bed.nifi.members()['etl-1-node'] === 'OFFLOADING');
  const { generation } = (await bed.apply(etl([0, 1]))).metadata;
  await bed.eventually(async () => (await bed.get(ETL)).status.observedGeneration === generation);
  node.backPressure = false;
  await bed.ready(ETL);
}

/** Waits until the cluster asks for an approval, gives it, and returns what was asked. */
export async function approve(bed: Bed) {
  const { message } = await bed.stalled(ETL, 'ApprovalRequired');
  const { status } = await bed.get(ETL);
  await bed.annotate(ETL, { 'keelson.dev/approve': status.approvals[0].id });
  return message;
}
