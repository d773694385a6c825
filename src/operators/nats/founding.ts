import type { Inputs, KubeObject, k8s } from '../../index.ts';
import type { Course } from './course.ts';
import { nodeId } from './flags.ts';
import { memberNames } from './names.ts';

/**
 * A server with no Raft state founds a group if it is given peers or the bootstrap flag, and otherwise asks
 * to join one. Both reach it from this ConfigMap, which the kubelet reads at each start of the container.
 * So the right to found can be withdrawn without a restart, and no later restart brings it back.
 */
export function foundingConfig(clusterId: string, course: Course, inputs: Inputs): KubeObject {
  const founders = foundersOf(clusterId, course, inputs);
  const peers = founders.voters.map(nodeId).join(',');
  const everyone = memberNames(clusterId, Math.max(course.size, course.present));
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: configName(clusterId) },
    data: {
      // The server drops its own id from the list, so a group of one needs the flag.
      bootstrap: String(founders.voters.length === 1),
      ...Object.fromEntries(everyone.map((member) => [member, founders.include(member) ? peers : ''])),
    },
  };
}

function foundersOf(
  clusterId: string,
  { founders, present, layout }: Course,
  inputs: Inputs,
): { voters: string[]; include(member: string): boolean } {
  if (founders > 0 || layout.place) {
    const voters = memberNames(clusterId, founders);
    return { voters, include: (member) => voters.includes(member) };
  }
  // State that goes with its pod can be lost everywhere at once. Each member then starts from the full list
  // of voters, and two majorities of one list always share a member.
  return { voters: memberNames(clusterId, present), include: (member) => inputs.roster().has(member) };
}

export function foundingFlags(clusterId: string, member: string): { flags: string[]; env: k8s.V1EnvVar[] } {
  const from = (name: string, key: string): k8s.V1EnvVar => ({
    name,
    valueFrom: { configMapKeyRef: { name: configName(clusterId), key } },
  });
  const peers = { flags: ['--cluster_peers=$(STAN_PEERS)'], env: [from('STAN_PEERS', member)] };
  if (member !== `${clusterId}-1`) return peers;
  return {
    flags: [...peers.flags, '--cluster_bootstrap=$(STAN_BOOTSTRAP)'],
    env: [...peers.env, from('STAN_BOOTSTRAP', 'bootstrap')],
  };
}

function configName(clusterId: string): string {
  return `${clusterId}-raft`;
}
