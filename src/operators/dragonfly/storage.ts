import { flagValue, type k8s, mountAt } from '../../index.ts';
import type { Feature, Scope } from './feature.ts';
import { dragonflyIn, selectorLabels } from './names.ts';

const SNAPSHOT_VOLUME = 'df';
const TIERING_DIR = '/dragonfly/tiering';

function isBucket(dir: string): boolean {
  return /^\w+:\/\//.test(dir);
}

export function tiering({ spec, metadata }: Scope): Feature {
  if (!spec.tiering) return {};
  const claim = spec.tiering.persistentVolumeClaimSpec;
  return {
    args: [`--tiered_prefix=${TIERING_DIR}/vol`],
    mounts: [{ name: 'tiering', mountPath: TIERING_DIR }],
    ...(claim
      ? { claims: [{ metadata: metadata('tiering'), spec: claim }] }
      : { volumes: [{ name: 'tiering', emptyDir: {} }] }),
  };
}

export function snapshots({ name, spec, inputs }: Scope): Feature {
  const { snapshot } = spec;
  if (!snapshot) return {};
  const { cron, persistentVolumeClaimSpec: claim, existingPersistentVolumeClaimName: claimName } = snapshot;
  if (claim && claimName) {
    inputs.reject([snapshot], 'set persistentVolumeClaimSpec or existingPersistentVolumeClaimName, not both');
  }
  if (cron && !claim && !claimName && !snapshot.dir) {
    inputs.reject([snapshot, 'cron'], 'snapshots have nowhere to go; set persistentVolumeClaimSpec or dir');
  }
  if (cron && !/^\S+(?:\s+\S+){4}$/.test(cron)) {
    inputs.reject([snapshot, 'cron'], 'Dragonfly takes five fields, such as "*/15 * * * *"');
  }
  const dir = snapshot.dir || '/dragonfly/snapshots';
  const args = [`--dir=${dir}`, ...(cron ? [`--snapshot_cron=${cron}`] : [])];
  if (isBucket(dir)) {
    inputs.ignore(
      [snapshot, claim ? 'persistentVolumeClaimSpec' : 'existingPersistentVolumeClaimName'],
      'dir names a bucket, so no volume is used',
    );
    return { args };
  }
  const mounts = [{ name: SNAPSHOT_VOLUME, mountPath: dir }];
  if (claim) {
    const metadata = { name: SNAPSHOT_VOLUME, labels: selectorLabels(name) };
    return { args, mounts, claims: [{ metadata, spec: claim }] };
  }
  if (!claimName) {
    inputs.warn(
      `Snapshots in ${dir} are lost with the container. Set snapshot.persistentVolumeClaimSpec to keep them.`,
    );
    return { args };
  }
  if (spec.replicas > 1)
    inputs.warn(`Every pod mounts claim ${claimName}. Across nodes it must be ReadWriteMany.`);
  return { args, mounts, volumes: [{ name: SNAPSHOT_VOLUME, persistentVolumeClaim: { claimName } }] };
}

/** When replicas save. The master always does both. */
export interface Saving {
  onSchedule: boolean;
  atShutdown: boolean;
}

export function replicaSaving({ spec, inputs }: Scope): Saving {
  const { snapshot } = spec;
  if (!snapshot) return { onSchedule: true, atShutdown: true };
  const shared = !!snapshot.existingPersistentVolumeClaimName || isBucket(snapshot.dir ?? '');
  const masterOnly = snapshot.enableOnMasterOnly;
  if (masterOnly && !snapshot.cron && !flagValue(spec.args, 'snapshot_cron')) {
    inputs.ignore([snapshot, 'enableOnMasterOnly'], 'there is no cron schedule');
  }
  if (masterOnly === false && shared && spec.replicas > 1) {
    inputs.ignore([snapshot, 'enableOnMasterOnly'], 'all pods share one place, so only the master saves');
  }
  return { onSchedule: !masterOnly && !shared, atShutdown: !shared };
}

/**
 * Names the place where a pod's snapshots outlive it, if it has one. A pod and the template that replaces it
 * get the same name only if the new pod will find what the old one saved.
 */
export function snapshotStore(pod: k8s.V1PodSpec, podName?: string): string | undefined {
  const container = dragonflyIn(pod);
  const dir = flagValue(container?.args, 'dir');
  if (!dir || flagValue(container?.args, 'dbfilename') === '') return undefined;
  if (isBucket(dir)) return dir;
  const mounted = mountAt(pod, container, dir);
  if (!mounted?.lasting) return undefined;
  const { mount, volume } = mounted;
  const claimName = volume?.persistentVolumeClaim?.claimName;
  const fromTemplate = !volume || claimName === `${mount.name}-${podName}`;
  return fromTemplate ? 'own claim' : `volume ${claimName ?? mount.name}`;
}
