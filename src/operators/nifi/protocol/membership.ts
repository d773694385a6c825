import { done, type Outcome, progressed } from '../../../index.ts';
import type { Api } from './api.ts';
import type { Entry, View } from './view.ts';

const VERBS = { DISCONNECTING: 'Disconnected', OFFLOADING: 'Began to offload', CONNECTING: 'Reconnected' };

/** Asks the coordinator to move a node on. */
export async function request(api: Api, entry: Entry, status: keyof typeof VERBS): Promise<Outcome> {
  const { nodeId, address } = entry;
  await api('PUT', `/controller/cluster/nodes/${encodeURIComponent(nodeId)}`, { node: { nodeId, status } });
  return progressed(`${VERBS[status]} ${address}`);
}

export function connectedBesides(entry: Entry | undefined, view: View): Entry[] {
  return view.cluster?.entries.filter((other) => other !== entry && other.status === 'CONNECTED') ?? [];
}

/** Takes a node off the cluster's list, whatever it holds. It is done only once the list no longer has it. */
export async function strikeOff(entry: Entry | undefined, view: View): Promise<Outcome> {
  if (!entry || !view.cluster) return done;
  const { api } = view.cluster;
  if (entry.status !== 'DISCONNECTED' && entry.status !== 'OFFLOADED') {
    // NiFi never disconnects its last node, whose list goes with it.
    return connectedBesides(entry, view).length > 0 ? request(api, entry, 'DISCONNECTING') : done;
  }
  await api('DELETE', `/controller/cluster/nodes/${encodeURIComponent(entry.nodeId)}`);
  return progressed(`Deleted ${entry.address} from the NiFi cluster`);
}
