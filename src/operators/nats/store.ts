import { posix } from 'node:path';
import type { Inputs, k8s } from '../../index.ts';
import { kinds, mountAt } from '../../index.ts';
import type { Spec } from './schema.ts';

export type StoreType = 'file' | 'SQL' | 'MEMORY';

/** The volume that holds a member's own claim. */
export const OWN_VOLUME = 'stan-data';
export const OWN_CLAIMS = 'a claim for each member';
const OWN_DIRECTORY = '/data/stan';

/** Where a directory of the server's container really is. */
export interface Location {
  /** Tells one store from another, in words for the user. Empty if the directory goes with its pod. */
  place: string;
  volume: k8s.V1Volume | undefined;
}

export interface Store extends Location {
  type: StoreType;
  /** The parent of the members' directories. Without it, the file store is `./store`. */
  parent: string | undefined;
}

const NOWHERE: Location = { place: '', volume: undefined };

export function storeOf(spec: Spec, inputs: Inputs): Store {
  const type = typeOf(spec, inputs);
  if (type !== 'file') {
    for (const field of ['spec.config.storeDir', 'spec.volumeClaimTemplate']) {
      inputs.ignore(field, `the ${type} store keeps no files`);
    }
    return { type, parent: undefined, ...NOWHERE };
  }
  const parent = spec.config?.storeDir || undefined;
  const location = locate(spec.template?.spec, parent ?? 'store');
  if (!spec.volumeClaimTemplate) return { type, parent, ...location };
  if (parent && location.volume) {
    inputs.reject(
      'spec.volumeClaimTemplate',
      `the template already mounts volume ${location.volume.name} at ${parent}; remove one of the two`,
    );
  }
  return { type, parent: parent ?? OWN_DIRECTORY, place: OWN_CLAIMS, volume: undefined };
}

function typeOf({ store }: Spec, inputs: Inputs): StoreType {
  if (store === 'SQL' || store === 'MEMORY') return store;
  if (store && store.toLowerCase() !== 'file') {
    inputs.ignore('spec.store', `"${store}" means the file store; write SQL or MEMORY, in capitals`);
  }
  return 'file';
}

export function absolute(server: Partial<k8s.V1Container> | undefined, path: string): string {
  return posix.resolve('/', server?.workingDir ?? '', path);
}

export function locate(pod: k8s.V1PodSpec | undefined, directory: string): Location {
  const server = pod?.containers?.[0];
  const path = absolute(server, directory);
  const { mount, volume, lasting } = mountAt(pod, server, path) ?? {};
  if (!mount || !volume || !lasting) return { place: '', volume };
  if (volume.name === OWN_VOLUME) return { place: OWN_CLAIMS, volume };
  const claim = volume.persistentVolumeClaim?.claimName;
  const within = posix.join(
    '/',
    mount.subPath ?? '',
    posix.relative(absolute(undefined, mount.mountPath), path),
  );
  return { place: `${within} on ${claim ? `claim ${claim}` : `volume ${volume.name}`}`, volume };
}

/** Why several pods cannot all mount the store's claim, with the remedy; undefined if they can. */
export function sharingProblem({ volume }: Store, spec: Spec, inputs: Inputs): string | undefined {
  const name = volume?.persistentVolumeClaim?.claimName;
  const modes = name ? inputs.get(kinds.Claim, name)?.spec.accessModes : undefined;
  if (!modes || modes.includes('ReadWriteMany')) return undefined;
  const oneNode = modes.includes('ReadWriteOnce');
  if (oneNode && onOneNode(spec.template?.spec)) return undefined;
  return (
    `every member mounts claim ${name}, which is ${modes.join(' and ')}, so members on other nodes could ` +
    'not start; use a ReadWriteMany claim, or give each member of a Raft group its own with ' +
    `spec.volumeClaimTemplate${oneNode ? ', or pin the pods to one node' : ''}`
  );
}

function onOneNode(pod: k8s.V1PodSpec | undefined): boolean {
  const hostname = 'kubernetes.io/hostname';
  const together = pod?.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return Boolean(
    pod?.nodeName ||
      pod?.nodeSelector?.[hostname] ||
      together?.some(({ topologyKey }) => topologyKey === hostname),
  );
}
