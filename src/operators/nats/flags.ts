import type { k8s, Pod } from '../../index.ts';
import { flagValue, imageTag } from '../../index.ts';

export const MONITOR_PORT = 8222;
export const MEMBERSHIP_FLAG = '--cluster_allow_add_remove_node';

/** The user's `args` follow our flags, so theirs wins. */
export function monitorPort(server: Partial<k8s.V1Container> | undefined): number {
  return Number(flagValue(server?.args, 'm', 'http_port')) || MONITOR_PORT;
}

/** Whether this pod's server, when it leads, takes requests to add and remove members. */
export function changesMembership(pod: Pod | undefined): boolean {
  const { command = [], args = [] } = pod?.spec.containers[0] ?? {};
  return flagValue([...command, ...args], MEMBERSHIP_FLAG.slice(2)) === 'true';
}

/** An unknown flag is fatal, so an image whose tag tells nothing is taken not to know it. */
export function knowsMembershipFlag(image: string): boolean {
  const tag = imageTag(image) ?? 'latest';
  if (['latest', 'linux', 'scratch'].includes(tag)) return !image.includes('@');
  return Number(/^v?0\.(\d+)/.exec(tag)?.[1]) >= 19;
}

/** The quotes are part of the id: they are in the stores that the old operator's pods wrote. */
export function nodeId(member: string): string {
  return `"${member}"`;
}
