import type { Member } from '../../../index.ts';
import { idOf, nodeName } from '../names.ts';
import type { Settings } from '../settings.ts';
import type { Api } from './api.ts';

export type Status =
  'CONNECTING' | 'CONNECTED' | 'DISCONNECTING' | 'DISCONNECTED' | 'OFFLOADING' | 'OFFLOADED';

/** A node as the cluster's coordinator lists it. */
export interface Entry {
  /** NiFi's own UUID, which has nothing to do with the id in the spec. */
  nodeId: string;
  address: string;
  status: Status;
  roles?: string[];
  /** As of its last heartbeat, such as `1,024 / 3 MB`. */
  queued?: string;
}

/** What a node says of itself. `problem` is why it could not be asked. */
export interface Report {
  state: 'connected' | 'apart' | 'silent';
  problem?: string;
}

export interface View {
  /** Absent while no node is connected. `api` reaches one that is. */
  cluster?: { entries: Entry[]; api: Api };
  /** By member; only those that run. */
  reports: Map<string, Report>;
  rootGroup?: string;
}

/** The member's entry, by the address it was given or by its host name. Of several, the connected one. */
export function entryOf(member: Member, view: View, { access, addresses }: Settings): Entry | undefined {
  const id = idOf(member.labels);
  const entries = view.cluster?.entries.filter(
    ({ address }) => address.split('.')[0] === nodeName(access.cluster, id) || address === addresses[id],
  );
  return entries?.find(({ status }) => status === 'CONNECTED') ?? entries?.[0];
}
