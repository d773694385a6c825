import type { Claim, Inputs, k8s, Pod } from '../../index.ts';
import { monitorPort } from './flags.ts';
import { type Blueprint, claimName, type Part, serverParts } from './server.ts';

export const CONTAINER = 'stan';

export function memberPod(blueprint: Blueprint, name: string, inputs: Inputs): Pod {
  const { metadata, spec } = blueprint.spec.template ?? {};
  const [server, ...sidecars] = spec?.containers ?? [];
  const parts = serverParts(blueprint, name);
  const volumes = parts.flatMap(({ mounts = [] }) => mounts.map(({ volume }) => volume));
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      labels: inputs.overlay(metadata?.labels, blueprint.group.labels),
      annotations: metadata?.annotations,
      finalizers: metadata?.finalizers,
    },
    spec: {
      ...spec,
      // A leader that removes itself from the group exits with 0, and must stay down.
      restartPolicy: spec?.restartPolicy || 'OnFailure',
      containers: [serverContainer(server, blueprint.image, parts), ...sidecars],
      volumes: [...(spec?.volumes ?? []), ...volumes],
    },
  };
}

function serverContainer(base: k8s.V1Container | undefined, image: string, parts: Part[]): k8s.V1Container {
  const port = monitorPort(base);
  const mounts = parts.flatMap(({ mounts = [] }) => mounts);
  return {
    // This page answers only when the store is recovered, which can take long. The index always does.
    readinessProbe: { httpGet: { path: '/streaming/serverz', port }, periodSeconds: 2, timeoutSeconds: 5 },
    livenessProbe: { httpGet: { path: '/streaming', port }, timeoutSeconds: 5, failureThreshold: 6 },
    ...base,
    name: CONTAINER,
    image,
    command: ['/nats-streaming-server', ...parts.flatMap(({ flags = [] }) => flags)],
    env: [...(base?.env ?? []), ...parts.flatMap(({ env = [] }) => env)],
    volumeMounts: [
      ...(base?.volumeMounts ?? []),
      ...mounts.map(({ path, volume }) => ({ name: volume.name, mountPath: path })),
    ],
  };
}

export function memberClaims({ spec, store, group }: Blueprint, member: string, inputs: Inputs): Claim[] {
  const template = store.type === 'file' ? spec.volumeClaimTemplate : undefined;
  if (!template) return [];
  return [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: {
        name: claimName(member),
        labels: inputs.overlay(template.metadata?.labels, group.labels),
        annotations: template.metadata?.annotations,
      },
      spec: { accessModes: ['ReadWriteOnce'], ...template.spec },
    },
  ];
}
