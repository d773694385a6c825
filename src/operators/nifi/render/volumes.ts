import { isInFolder, type k8s } from '../../../index.ts';
import { controllerOf, HOME, KEY_STORES, nodeCertificateName } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { Storage } from './claims.ts';
import { distinctBy, type Node } from './node.ts';

/** A volume and its mount in one object, as in externalVolumeConfigs. */
type Mounted = k8s.V1Volume & k8s.V1VolumeMount;

const STATE_FOLDERS = ['data', 'flowfile_repository', 'content_repository', 'provenance_repository'];

export function configSecretName(cluster: Cluster, id: number): string {
  return `${cluster.metadata.name}-config-${id}`;
}

function split(mounted: Mounted): [k8s.V1Volume, k8s.V1VolumeMount] {
  const { mountPath, mountPropagation, readOnly, recursiveReadOnly, subPath, subPathExpr, ...volume } =
    mounted;
  const { name } = volume;
  return [volume, { name, mountPath, mountPropagation, readOnly, recursiveReadOnly, subPath, subPathExpr }];
}

function keyStores(cluster: Cluster, id: number): Mounted[] {
  if (!cluster.spec.listenersConfig.sslSecrets) return [];
  const secrets = { server: nodeCertificateName(cluster, id), client: controllerOf(cluster).secretName };
  return Object.entries(secrets).map(([side, secretName]) => ({
    name: `${side}-ks-files`,
    mountPath: `${KEY_STORES}/${side}`,
    secret: { secretName },
  }));
}

export function volumesOf(
  cluster: Cluster,
  node: Node,
  storage: Storage[],
): { volumes: k8s.V1Volume[]; mounts: k8s.V1VolumeMount[] } {
  const users: Mounted[] = [
    ...storage.map(({ name, mountPath, claim }) => ({
      name,
      mountPath,
      persistentVolumeClaim: { claimName: claim.metadata.name },
    })),
    ...node.configs.flatMap((config) => config.externalVolumeConfigs),
  ];
  // What has no claim still outlasts a crash of the container.
  const scratch = [
    ...STATE_FOLDERS.map((folder) => ({
      name: `node-${folder.replace('_', '-')}`,
      mountPath: `/opt/nifi/${folder}`,
    })),
    { name: 'node-tmp', mountPath: '/tmp' },
  ].filter(({ mountPath }) => !users.some((user) => isInFolder(mountPath, user.mountPath)));
  const all = [
    ...users,
    ...scratch.map((mount) => ({ ...mount, emptyDir: {} })),
    {
      name: 'node-config',
      mountPath: `${HOME}/tmp`,
      secret: { secretName: configSecretName(cluster, node.id) },
    },
    ...keyStores(cluster, node.id),
  ].map(split);
  return {
    volumes: distinctBy(
      all.map(([volume]) => volume),
      (volume) => JSON.stringify(volume),
    ),
    mounts: all.map(([, mount]) => mount),
  };
}
