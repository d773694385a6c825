import { type Inputs, kinds, type Pod } from '../../../index.ts';
import { idOf } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import { canRoll, versionOf } from '../version.ts';
import { type Wiring, wiringOf, wiringOfPod } from '../wiring.ts';
import { CONTAINER } from './containers.ts';
import type { Node } from './node.ts';

/** Why a running node and its successor could not be in one cluster. */
function obstacle(pod: Pod, was: Wiring, node: Node | undefined, now: Wiring): string | undefined {
  const from = versionOf(pod.spec.containers.find(({ name }) => name === CONTAINER)?.image);
  if (!canRoll(from, node?.version)) return `Going from NiFi ${from?.text} to ${node?.version?.text}`;
  if (was.tls !== now.tls) return `Turning TLS ${now.tls ? 'on' : 'off'}`;
  if (was.domain !== now.domain) return 'Changing the nodes’ host names';
  return was.election === now.election ? undefined : 'Changing where the nodes hold their elections';
}

/**
 * Whether the spec can be reached one node at a time. If not, all nodes are to be stopped, until the last of
 * the old ones is gone, and the user has to approve that.
 */
export function restartNeeded(
  cluster: Cluster,
  nodes: Node[],
  adopted: Wiring,
  inputs: Inputs,
): 'rolling' | 'unapproved' | 'full' {
  const running = inputs.live(kinds.Pod).filter((pod) => pod.status?.phase === 'Running');
  const nodeOf = (pod: Pod): Node | undefined => nodes.find(({ id }) => id === idOf(pod.metadata.labels));
  const change = running
    .map((pod) => obstacle(pod, wiringOfPod(pod, adopted), nodeOf(pod), wiringOf(cluster)))
    .find(Boolean);
  if (!change) return 'rolling';
  if (!running.every(nodeOf)) {
    const remedy = 'undo that change until the removal has finished';
    inputs.reject(
      'spec.nodes',
      `${change} stops all nodes, so a node that is leaving could not offload; ${remedy}`,
    );
  }
  if (nodes.length === 1) return 'rolling';
  const risk = `${change} cannot be done one node at a time. All nodes stop, and FlowFiles that are not on claims are lost`;
  return inputs.approved('stop all nodes', risk) ? 'full' : 'unapproved';
}
