import type { Claim, k8s, StatefulSet } from '../../../index.ts';

import type { Host } from '../model/host.ts';
import type { Installation } from '../model/installation.ts';
import { COMMON_FOLDER, expand, HOST_FOLDER, USERS_FOLDER } from '../model/scope.ts';
import type { SecretKey } from '../schema/values.ts';
import { LOG_CONTAINER, logContainer, mainContainer, serverContainer } from './container.ts';
import { metadataOf } from './metadata.ts';
import { placementOf } from './placement.ts';
import { DATA_PATH, LOG_PATH, storageOf, withMounts } from './storage.ts';

/** What a host's configuration needs of its pod. */
export interface Needs {
  env: Map<string, SecretKey>;
  mounted: Map<string, SecretKey>;
  startupProbe: boolean;
}

type Mounted = [k8s.V1Volume, k8s.V1VolumeMount];

function volumeName(text: string): string {
  return text
    .toLowerCase()
    .replace(/^[^a-z]+|[^-a-z0-9]/g, '')
    .slice(0, 63)
    .replace(/-+$/, '');
}

function configVolumes(host: Host, secretFiles: Needs['mounted']): Mounted[] {
  const mount = (source: string, folder: string, volume: Partial<k8s.V1Volume>): Mounted => {
    const name = volumeName(source);
    return [
      { name, ...volume },
      { name, mountPath: `/etc/clickhouse-server/${folder}` },
    ];
  };
  const [common = '', users = '', own = ''] = [COMMON_FOLDER, USERS_FOLDER, HOST_FOLDER].map((pattern) =>
    expand(pattern, host),
  );
  return [
    mount(common, 'config.d/', { configMap: { name: common } }),
    mount(users, 'users.d/', { secret: { secretName: users } }),
    mount(own, 'conf.d/', { configMap: { name: own } }),
    ...[...secretFiles].map(([path, { name, key, optional }]) =>
      mount(path, `secrets.d/${path}/${name}`, {
        secret: { secretName: name, items: [{ key, path: key }], optional },
      }),
    ),
  ];
}

function podSpecOf(chi: Installation, host: Host, needs: Needs): k8s.V1PodSpec {
  const { catalog } = chi;
  const given: Partial<k8s.V1PodSpec> = host.podTemplate?.spec ?? {};
  const levels = host.templateLevels;
  const data = catalog.nearest(
    'volumeClaimTemplates',
    levels,
    'dataVolumeClaimTemplate',
    'volumeClaimTemplate',
  );
  const log = catalog.nearest('volumeClaimTemplates', levels, 'logVolumeClaimTemplate');
  const config = configVolumes(host, needs.mounted);
  const mounts = [
    ...config.map(([, mount]) => mount),
    ...(data ? [{ name: data.name, mountPath: DATA_PATH }] : []),
    ...(log ? [{ name: log.name, mountPath: LOG_PATH }] : []),
  ];

  const main = mainContainer(host.podTemplate?.spec);
  const server = serverContainer(chi, host, needs.env, needs.startupProbe);
  const containers = main
    ? (given.containers ?? []).map((each) => (each === main ? server : each))
    : [server];
  if (log && !containers.some(({ name }) => name === LOG_CONTAINER)) containers.push(logContainer(chi));

  const ownVolumes = new Set(given.volumes?.map(({ name }) => name));
  return {
    terminationGracePeriodSeconds: 30,
    dnsPolicy: given.hostNetwork ? 'ClusterFirstWithHostNet' : undefined,
    ...given,
    containers: containers.map((container) => withMounts(container, mounts)),
    volumes: [
      ...(given.volumes ?? []),
      ...config.map(([volume]) => volume).filter(({ name }) => !ownVolumes.has(name)),
    ],
    hostAliases: [{ ip: '127.0.0.1', hostnames: [host.service] }, ...(given.hostAliases ?? [])],
  };
}

/**
 * The template has no ready label, which the operator sets on a pod that has its tables. Nor has it the
 * installation's own labels, which are no reason for a restart.
 */
export function statefulSetOf(
  chi: Installation,
  host: Host,
  needs: Needs,
): { object: StatefulSet; claims: Claim[]; pod: k8s.V1PodSpec } {
  const spec = podSpecOf(chi, host, needs);
  const { affinity, labels } = placementOf(host);
  const { templates, claims, volumes } = storageOf(chi, host, spec);
  const pod = { ...spec, affinity, volumes: [...(spec.volumes ?? []), ...volumes] };
  const unlabelled = { ...chi, metadata: { labels: {}, annotations: {} } };
  const object = {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: host.statefulSet, ...metadataOf(chi, host) },
    spec: {
      replicas: 1,
      serviceName: host.service,
      selector: { matchLabels: host.selector },
      podManagementPolicy: 'OrderedReady',
      revisionHistoryLimit: 0,
      template: { metadata: metadataOf(unlabelled, host, labels, host.podTemplate?.metadata), spec: pod },
      volumeClaimTemplates: templates.length > 0 ? templates : undefined,
    },
  };
  return { object, claims, pod };
}
