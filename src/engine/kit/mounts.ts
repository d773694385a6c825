import { posix } from 'node:path';
import type { V1Container, V1PodSpec, V1Volume, V1VolumeMount } from '@kubernetes/client-node';

export interface Mounted {
  mount: V1VolumeMount;
  /** Absent in a StatefulSet's template, for the mount of a claim template. */
  volume: V1Volume | undefined;
  /** What is written there outlives the pod. */
  lasting: boolean;
}

/** Whether an absolute path is a folder, or lies in it. */
export function isInFolder(path: string, folder: string): boolean {
  return posix.relative(posix.join('/', folder), posix.join('/', path)).split('/')[0] !== '..';
}

/** The innermost mount that holds an absolute path; undefined if it is on the container's own file system. */
export function mountAt(
  pod: Pick<V1PodSpec, 'volumes'> | undefined,
  container: Pick<V1Container, 'volumeMounts'> | undefined,
  path: string,
): Mounted | undefined {
  const [mount] = (container?.volumeMounts ?? [])
    .filter(({ mountPath }) => isInFolder(path, mountPath))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  const volume = mount && pod?.volumes?.find(({ name }) => name === mount.name);
  return mount && { mount, volume, lasting: !volume?.emptyDir && !volume?.ephemeral };
}
