import { type Claim, deleteWithMember, type Inputs, kinds, type Labels } from '../../../index.ts';
import { idOf, KONPYUTAIKA } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { NodeConfig } from '../schema/node.ts';
import { distinctBy, type Node } from './node.ts';

type StorageConfig = NodeConfig['storageConfigs'][number];

export interface Storage {
  name: string;
  mountPath: string;
  claim: Claim;
}

/** The storage names whose `Delete` was there at take-over, where NiFiKop's CRD put it by default. */
function defaultedToDelete(cluster: Cluster, nodes: Node[], inputs: Inputs): string[] {
  const deleting = (): string[] => {
    const all = nodes.flatMap(({ configs }) => configs.flatMap((config) => config.storageConfigs));
    return [...new Set(all.filter((each) => each.reclaimPolicy === 'Delete').map(({ name }) => name))];
  };
  return inputs.remember(
    'defaultedToDelete',
    () => (cluster.status?.nodesState ? deleting() : []),
    (kept) => kept.filter((name) => deleting().includes(name)),
  );
}

/** Each node's volumes, on the claims that it has had, whatever they are called. */
export function storageFinder(
  cluster: Cluster,
  nodes: Node[],
  labels: Labels,
  inputs: Inputs,
): (node: Node) => Storage[] {
  const doubtful = defaultedToDelete(cluster, nodes, inputs);
  const volumes = inputs.live(kinds.Pod).flatMap((pod) => pod.spec.volumes ?? []);
  const mounted = new Set(volumes.map((volume) => volume.persistentVolumeClaim?.claimName));
  const live = inputs.live(kinds.Claim).map(({ metadata }) => metadata);
  const candidates = [
    ...live.filter(({ name }) => mounted.has(name)),
    ...live.filter(({ deletionTimestamp }) => !deletionTimestamp),
  ];

  function deletes(config: StorageConfig): boolean {
    if (config.reclaimPolicy !== 'Delete') return false;
    if (!doubtful.includes(config.name)) return true;
    const remedy = 'remove the field, and set it again if you mean it';
    inputs.ignore([config, 'reclaimPolicy'], `may be NiFiKop’s default, so the claims are kept; ${remedy}`);
    return false;
  }

  function storageOf({ id }: Node, config: StorageConfig): Storage {
    const { name, mountPath, metadata, pvcSpec } = config;
    const found = candidates.find(
      (each) => idOf(each.labels) === id && each.annotations?.storageName === name,
    );
    const deleted = deletes(config);
    const claim: Claim = {
      apiVersion: 'v1',
      kind: kinds.Claim.kind,
      metadata: {
        name: found?.name ?? `${cluster.metadata.name}-${id}-${name}-storage`,
        labels: inputs.overlay(labels, metadata.labels, {
          nodeId: String(id),
          storageName: name,
          [`${KONPYUTAIKA}/nifi-data`]: 'true',
          [`${KONPYUTAIKA}/nifi-volume-reclaim-policy`]: deleted ? 'Delete' : 'Retain',
        }),
        annotations: inputs.overlay(metadata.annotations, {
          storageName: name,
          mountPath,
          ...(deleted && deleteWithMember),
        }),
      },
      spec: pvcSpec,
    };
    return { name, mountPath, claim };
  }

  return (node) => {
    const configs = node.configs.flatMap((config) => config.storageConfigs);
    return distinctBy(configs, ({ name }) => name).map((config) => storageOf(node, config));
  };
}
