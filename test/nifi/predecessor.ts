import type { Live } from '../support/index.ts';
import type { etl, Scene } from './support.ts';

const AS_NIFIKOP = { manager: 'manager' };

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: Live) => [
  { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true },
];

/** Creates an object as NiFiKop would. */
export const leave = (bed: Scene, kind: string, metadata: object, body: object, apiVersion = 'v1') =>
  bed.create({ apiVersion, kind, metadata, ...body }, AS_NIFIKOP);

interface Extras {
  properties: Record<string, string>;
  files?: Record<string, string>;
  /** Called before any pod starts. */
  prepare?(cluster: Live): Promise<unknown>;
}

/** A running cluster as NiFiKop leaves it: random names, owned claims, its finalizer and its status. */
export async function leftByNifikop(bed: Scene, resource: ReturnType<typeof etl>, extras: Extras) {
  const { spec } = resource;
  const finalizers = [`nificlusters.${resource.apiVersion.split('/')[0]}/finalizer`];
  const cluster = await bed.create({ ...resource, metadata: { name: 'etl', finalizers } });
  const ownerReferences = ownedBy(cluster);
  const base = { app: 'nifi', nifi_cr: 'etl' };
  const listeners = spec.listenersConfig.internalListeners as Live[];
  const ports = listeners.map(({ name, containerPort }) => ({ name, port: containerPort }));
  const scheme = listeners[0]!.type;
  const { headlessEnabled } = spec.service;
  const subdomain = headlessEnabled ? 'etl-headless' : 'etl-all-node';
  const clusterIP = headlessEnabled ? 'None' : undefined;
  await leave(
    bed,
    'Service',
    { name: subdomain, labels: base, ownerReferences },
    { spec: { selector: base, ports, clusterIP } },
  );
  await extras.prepare?.(cluster);

  for (const { id } of spec.nodes) {
    const labels = { ...base, nodeId: String(id) };
    const hostname = `etl-${id}-node`;
    const properties = {
      [`web.${scheme}.host`]: `${hostname}.${subdomain}.${bed.namespace}.svc.cluster.local`,
      [`web.${scheme}.port`]: ports[0]!.port,
      'cluster.is.node': true,
      'cluster.node.protocol.port': 6007,
      'state.management.provider.cluster': 'zk-provider',
      'zookeeper.connect.string': 'zk:2181',
      'zookeeper.root.node': '/',
      'flowfile.repository.directory': '../data/flowfiles',
      'content.repository.directory.default': '../data/content',
      ...extras.properties,
    };
    const stringData = {
      'nifi.properties': Object.entries(properties)
        .map(([key, value]) => `nifi.${key}=${value}`)
        .join('\n'),
      'state-management.xml': '<id>zk-provider</id>',
      ...extras.files,
    };
    await leave(bed, 'Secret', { name: `etl-config-${id}`, labels, ownerReferences }, { stringData });
    if (!headlessEnabled) {
      await leave(
        bed,
        'Service',
        { name: hostname, labels, ownerReferences },
        { spec: { selector: labels, ports } },
      );
    }
    const { name, mountPath, pvcSpec } = spec.nodeConfigGroups.main.storageConfigs[0]!;
    const annotations = { storageName: name, mountPath };
    const claimMetadata = { generateName: `etl-${id}-storage`, labels, annotations, ownerReferences };
    const claim = await leave(bed, 'PersistentVolumeClaim', claimMetadata, { spec: pvcSpec });
    const sources = {
      [mountPath]: { persistentVolumeClaim: { claimName: claim.metadata.name } },
      '/opt/nifi/nifi-current/tmp': { secret: { secretName: `etl-config-${id}` } },
      ...(scheme === 'https' && { '/stores': { secret: { secretName: `etl-${id}-server-certificate` } } }),
    };
    const volumes = Object.values(sources).map((source, index) => ({ name: `v${index}`, ...source }));
    const volumeMounts = Object.keys(sources).map((path, index) => ({ name: `v${index}`, mountPath: path }));
    const containers = [{ name: 'nifi', image: spec.clusterImage, volumeMounts }];
    const pod = { hostname, subdomain, restartPolicy: 'Never', containers, volumes };
    await leave(bed, 'Pod', { generateName: hostname, labels, ownerReferences }, { spec: pod });
  }

  const state = ({ id }: { id: number }, index: number) => [
    id,
    { initClusterNode: index === 0, gracefulActionState: { actionState: 'GracefulUpscaleRunning' } },
  ];
  const status = { state: 'ClusterRunning', nodesState: Object.fromEntries(spec.nodes.map(state)) };
  await bed.patch(cluster, { status }, { ...AS_NIFIKOP, subresource: 'status' });
  await bed.eventually(() => bed.nifi.cluster?.connected().length === spec.nodes.length);
  return cluster;
}

/** What must be the same after a take-over. */
export async function identities(bed: Scene) {
  const objects = await Promise.all(
    ['Pod', 'PersistentVolumeClaim', 'Service'].map((kind) => bed.list(kind)),
  );
  return objects.flat().map(({ metadata, spec }) => [metadata.name, metadata.uid, spec.clusterIP]);
}
