import type { V1PodSpec } from '@kubernetes/client-node';

export type Dropped = (entry: object, reason: string) => void;

function unique<T extends object>(
  entries: T[] | undefined,
  keyOf: (entry: T) => string,
  keep: 'first' | 'last',
  dropped: Dropped,
): T[] | undefined {
  const winners = new Map<string, T>();
  for (const entry of (keep === 'first' ? entries?.toReversed() : entries) ?? [])
    winners.set(keyOf(entry), entry);
  const kept = new Set(winners.values());
  return entries?.filter((entry) => {
    if (kept.delete(entry)) return true;
    const other = keep === 'first' ? 'an earlier' : 'a later';
    const same = JSON.stringify(entry) === JSON.stringify(winners.get(keyOf(entry)));
    if (!same) dropped(entry, `overridden by ${other} entry for ${keyOf(entry)}`);
    return false;
  });
}

/**
 * Server-side apply refuses repeated keys that a plain create accepts. This resolves them as the kubelet
 * would: the last variable of a name counts, and a port is opened once.
 */
export function withoutDuplicates(spec: V1PodSpec, dropped: Dropped): V1PodSpec {
  const resolve = (containers: V1PodSpec['containers']): V1PodSpec['containers'] =>
    containers.map((container) => ({
      ...container,
      env: unique(container.env, ({ name }) => name, 'last', dropped),
      ports: unique(
        container.ports,
        (port) => `port ${port.containerPort}/${port.protocol ?? 'TCP'}`,
        'first',
        dropped,
      ),
      volumeMounts: unique(container.volumeMounts, ({ mountPath }) => mountPath, 'last', dropped),
    }));
  const aliases = new Map<string, string[]>();
  for (const { ip, hostnames = [] } of spec.hostAliases ?? [])
    aliases.set(ip, [...(aliases.get(ip) ?? []), ...hostnames]);
  return {
    ...spec,
    containers: resolve(spec.containers ?? []),
    initContainers: spec.initContainers && resolve(spec.initContainers),
    imagePullSecrets: unique(spec.imagePullSecrets, ({ name }) => name ?? '', 'first', dropped),
    hostAliases: spec.hostAliases && [...aliases].map(([ip, hostnames]) => ({ ip, hostnames })),
  };
}
