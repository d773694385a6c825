import { type Claim, deleteWithMember, type k8s, mountAt } from '../../../index.ts';
import { label } from '../labels.ts';
import type { Host } from '../model/host.ts';
import type { Installation } from '../model/installation.ts';
import { at } from '../model/merge.ts';
import { reconcileOf } from '../model/policy.ts';
import type { ClaimTemplate } from '../schema/spec.ts';
import { mainContainer } from './container.ts';
import { metadataOf } from './metadata.ts';

export const DATA_PATH = '/var/lib/clickhouse';
export const LOG_PATH = '/var/log/clickhouse-server';

export interface Storage {
  /** Claims that the StatefulSet creates. */
  templates: k8s.V1PersistentVolumeClaim[];
  /** Claims that the operator creates, and the volumes that mount them. */
  claims: Claim[];
  volumes: k8s.V1Volume[];
}

function samePath(a: string, b: string): boolean {
  return a.replace(/\/+$/, '') === b;
}

/** Adds each mount, unless the container already has that volume or that path. */
export function withMounts(container: k8s.V1Container, mounts: k8s.V1VolumeMount[]): k8s.V1Container {
  const volumeMounts = [...(container.volumeMounts ?? [])];
  for (const mount of mounts) {
    const taken = ({ name, mountPath }: k8s.V1VolumeMount): boolean =>
      name === mount.name || samePath(mountPath, mount.mountPath.replace(/\/$/, ''));
    if (!volumeMounts.some(taken)) volumeMounts.push(mount);
  }
  return { ...container, volumeMounts };
}

/** The claim or host folder in which a pod's tables outlive it. A volume that it lacks is a claim template's. */
export function dataHomeOf(podName: string, pod: k8s.V1PodSpec): string | undefined {
  const { mount, volume, lasting } = mountAt(pod, mainContainer(pod), DATA_PATH) ?? {};
  if (!mount || !lasting) return undefined;
  if (!volume) return `${mount.name}-${podName}`;
  return volume.persistentVolumeClaim?.claimName ?? volume.hostPath?.path ?? volume.name;
}

function claimOf(
  chi: Installation,
  host: Host,
  template: ClaimTemplate,
  name: string,
): Claim & k8s.V1PersistentVolumeClaim {
  const wanted = template.reclaimPolicy || chi.spec.defaults?.storageManagement?.reclaimPolicy;
  const overruled = wanted === 'Delete' && reconcileOf(chi).cleanup?.unknownObjects?.pvc === 'Retain';
  if (overruled) chi.inputs.ignore(at(template, 'reclaimPolicy'), 'cleanup.unknownObjects.pvc is Retain');
  const policy = wanted === 'Delete' && !overruled ? 'Delete' : 'Retain';
  const { labels, annotations } = metadataOf(
    chi,
    host,
    { [label('reclaimPolicy')]: policy },
    template.metadata,
  );
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, labels, annotations: { ...annotations, ...(policy === 'Delete' && deleteWithMember) } },
    spec: { volumeMode: 'Filesystem', ...template.spec },
  };
}

/** A claim for each mount that is no volume of the pod. */
export function storageOf(chi: Installation, host: Host, pod: k8s.V1PodSpec): Storage {
  const storage: Storage = { templates: [], claims: [], volumes: [] };
  const known = new Set(pod.volumes?.map(({ name }) => name));
  for (const container of [...pod.containers, ...(pod.initContainers ?? [])]) {
    for (const mount of [...(container.volumeMounts ?? []), ...(container.volumeDevices ?? [])]) {
      const { name } = mount;
      if (known.has(name)) continue;
      known.add(name);
      const remedy = "add it there or to the pod's volumes";
      const template = chi.catalog.named('volumeClaimTemplates', name, at(mount, 'name'), remedy);
      if ((template.provisioner || chi.spec.defaults?.storageManagement?.provisioner) === 'Operator') {
        const claimName = `${name}-${host.pod}`;
        storage.claims.push(claimOf(chi, host, template, claimName));
        storage.volumes.push({ name, persistentVolumeClaim: { claimName } });
      } else storage.templates.push(claimOf(chi, host, template, name));
    }
  }
  return storage;
}
