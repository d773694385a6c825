import { posix } from 'node:path';
import type { Inputs, Pod } from '../../index.ts';
import { flagValue } from '../../index.ts';
import { PARTITION_LABEL } from './names.ts';
import type { Spec } from './schema.ts';
import { locate, OWN_CLAIMS, type Store, type StoreType, sharingProblem } from './store.ts';

export type Mode = 'Standalone' | 'FaultTolerance' | 'Raft';

/** How the servers share the work, and where the messages are. A rolling restart cannot always change it. */
export type Layout = { mode: Mode; store: StoreType; place: string; partitioned: boolean };

export interface Wish {
  layout: Layout;
  size: number;
  /** Why no member can be added, with the remedy. */
  obstacle: string | undefined;
}

/** What the spec asks for, whatever runs now. */
export function wishOf(spec: Spec, store: Store, inputs: Inputs): Wish {
  const size = Math.max(spec.size ?? 1, 1);
  if (size !== (spec.size ?? 1)) inputs.ignore('spec.size', 'a size below 1 means 1');
  const partitioned = Boolean(spec.partitions?.length);
  const mode = modeOf(spec, store, size, inputs);
  if (spec.config?.clustered && mode !== 'Raft') {
    inputs.ignore('spec.config.clustered', 'Raft needs the file store, and no ftGroup');
  }
  if (spec.config?.clustered === false && mode === 'Raft') {
    inputs.ignore('spec.config.clustered', 'several servers on a file store without ftGroup need Raft');
  }
  if (mode === 'Raft' && partitioned) {
    inputs.reject(
      'spec.partitions',
      'the server cannot partition a Raft group; use size 1, the SQL store, or ftGroup on a shared volume',
    );
  }
  const crowded = size > 1 || (spec.partitions?.length ?? 0) > 1;
  return {
    layout: { mode, store: store.type, place: store.place, partitioned },
    size,
    obstacle:
      (size > 1 ? groupProblem(mode, store) : undefined) ??
      (crowded ? sharingProblem(store, spec, inputs) : undefined),
  };
}

function modeOf({ config }: Spec, store: Store, size: number, inputs: Inputs): Mode {
  if (store.type === 'SQL') return size > 1 || config?.ftGroup ? 'FaultTolerance' : 'Standalone';
  if (store.type === 'file' && !config?.ftGroup) return size > 1 || config?.clustered ? 'Raft' : 'Standalone';
  if (store.parent) return 'FaultTolerance';
  inputs.ignore('spec.config.ftGroup', 'fault tolerance needs the SQL store, or storeDir on a shared volume');
  return 'Standalone';
}

function groupProblem(mode: Mode, { type, place }: Store): string | undefined {
  if (type === 'MEMORY') return 'servers cannot share a memory store; use the file or SQL store, or size 1';
  const shared = mode === 'FaultTolerance' && place !== '' && place !== OWN_CLAIMS;
  if (type === 'SQL' || mode === 'Raft' || shared) return undefined;
  return (
    'a fault-tolerance group needs one store that all members see; put spec.config.storeDir on a ' +
    'ReadWriteMany volume of the template, or remove spec.config.ftGroup to run a Raft group'
  );
}

/** The layout that a pod was started in, by us or by the old operator. */
export function layoutOf(pod: Pod): Layout {
  const command = pod.spec.containers[0]?.command ?? [];
  const inGroup = flagValue(command, 'ft_group') === undefined ? 'Standalone' : 'FaultTolerance';
  const directory = flagValue(command, 'dir');
  const parent = directory && (directory === 'store' ? directory : posix.dirname(directory));
  return {
    mode: command.includes('-clustered') ? 'Raft' : inGroup,
    store: (flagValue(command, 'store') ?? 'file') as StoreType,
    place: parent ? locate(pod.spec, parent).place : '',
    partitioned: pod.metadata.labels?.[PARTITION_LABEL] !== undefined,
  };
}

export function sameStore(a: Layout, b: Layout): boolean {
  return a.store === b.store && a.place === b.place && a.partitioned === b.partitioned;
}

export function sameLayout(a: Layout, b: Layout): boolean {
  return a.mode === b.mode && sameStore(a, b);
}

export function describeStore({ store, place, partitioned }: Layout): string {
  const kind = `the ${partitioned ? 'partitioned ' : ''}${store} store`;
  return store === 'file' ? `${kind} (${place || 'in the pod'})` : kind;
}
