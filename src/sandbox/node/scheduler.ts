import type { Client } from '../../kube/client.ts';
import { messageOf } from '../../kube/errors.ts';
import { kinds, type Pod } from '../../kube/kinds.ts';
import type { KubeObject } from '../../kube/object.ts';
import { persist } from './passes.ts';
import type { Storage } from './storage.ts';

/** A claim is given this long to be bound before its pod is called unschedulable. */
const PATIENCE_MS = 2000;

function checkFits({ metadata, spec }: Pod, storage: Storage): void {
  if (spec.schedulingGates?.length) throw new Error('the pod has scheduling gates');
  if (spec.nodeSelector?.unschedulable !== undefined) {
    throw new Error("1 node(s) didn't match Pod's node affinity/selector");
  }
  for (const { persistentVolumeClaim } of spec.volumes ?? []) {
    if (!persistentVolumeClaim) continue;
    const address = { namespace: metadata.namespace, name: persistentVolumeClaim.claimName };
    storage.pathOf(address);
    if (storage.claims.get(address)?.metadata.deletionTimestamp) {
      throw new Error(`persistentvolumeclaim "${address.name}" is being deleted`);
    }
  }
}

/** Binds a pod to the node once it fits, and until then says in its status why it does not. */
export async function schedule(
  pod: () => Pod,
  node: { name: string; client: Client; storage: Storage },
  signal: AbortSignal,
): Promise<void> {
  const { namespace, name, uid } = pod().metadata;
  const began = Date.now();
  let reported: string | undefined;
  const report = async (message: string): Promise<void> => {
    if (message === reported || Date.now() - began < PATIENCE_MS) return;
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message };
    const patch = { metadata: { uid }, status: { conditions: [condition] } };
    await node.client.patch(kinds.Pod, { namespace, name }, patch, {
      subresource: 'status',
      strategic: true,
    });
    reported = message;
  };
  await persist(signal, async () => {
    try {
      checkFits(pod(), node.storage);
    } catch (error) {
      await report(`0/1 nodes are available: ${messageOf(error)}`);
      throw error;
    }
    if (pod().spec.nodeName) return;
    const metadata = { namespace, name, uid };
    const binding: KubeObject = { apiVersion: 'v1', kind: 'Binding', metadata, target: { name: node.name } };
    await node.client.create(kinds.Pod, binding as Pod, { subresource: 'binding' });
  });
}
