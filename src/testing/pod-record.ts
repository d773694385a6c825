import { Cache } from '../kube/cache.ts';
import type { Client } from '../kube/client.ts';
import { kinds, type Pod } from '../kube/kinds.ts';
import { isReady } from '../sandbox/node/dns.ts';

/** What happened to some pods since the record began. It follows a watch, so it misses no state. */
export interface PodRecord {
  /** The names of the pods that were deleted, in the order in which they began to go. */
  restarted: string[];
  /** The fewest that were Ready, and not terminating, at any moment. */
  lowestReady: number;
}

export async function recordPods(
  client: Client,
  scope: { namespaces: string[]; labelSelector?: string; signal: AbortSignal },
): Promise<PodRecord> {
  const record: PodRecord = { restarted: [], lowestReady: 0 };
  const ready = (): number => pods.list().filter(isReady).length;
  const pods: Cache<Pod> = new Cache(client, kinds.Pod, {
    ...scope,
    onChange: (now, before) => {
      const goes = !now || now.metadata.deletionTimestamp || now.metadata.uid !== before?.metadata.uid;
      if (goes && before && !before.metadata.deletionTimestamp) record.restarted.push(before.metadata.name);
      record.lowestReady = Math.min(record.lowestReady, ready());
    },
  });
  await pods.synced;
  record.lowestReady = ready();
  return record;
}
