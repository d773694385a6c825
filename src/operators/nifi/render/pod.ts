import type { Inputs, k8s, Labels, Pod } from '../../../index.ts';
import { clusterLabels, nodeName, serviceName } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import { WIRING, wiringOf } from '../wiring.ts';
import type { Storage } from './claims.ts';
import { type Login, nifiContainer, withShared } from './containers.ts';
import type { Ports } from './listeners.ts';
import { distinctBy, type Node } from './node.ts';
import { volumesOf } from './volumes.ts';

export interface PodParts {
  inputs: Inputs;
  labels: Labels;
  ports: Ports;
  login: Login;
  storage: Storage[];
}

const DEFAULT_USER = 1000;

function apart({ metadata, spec }: Cluster): k8s.V1PodAntiAffinity {
  const term = {
    labelSelector: { matchLabels: clusterLabels(metadata.name) },
    topologyKey: 'kubernetes.io/hostname',
  };
  return spec.oneNifiNodePerNode
    ? { requiredDuringSchedulingIgnoredDuringExecution: [term] }
    : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }] };
}

/** Merges maps of which the later ones are more specific, so that losing to them is no surprise to report. */
function layered(...maps: (Labels | undefined)[]): Labels {
  return Object.assign({}, ...maps);
}

function metadataOf(cluster: Cluster, node: Node, { inputs, labels, ports }: PodParts): Pod['metadata'] {
  const { pod } = cluster.spec;
  const configs = node.configs.toReversed();
  const metrics = ports.get('prometheus');
  const fixed = { ...clusterLabels(cluster.metadata.name), nodeId: String(node.id) };
  const userLabels = [pod.labels, ...configs.map(({ podMetadata }) => podMetadata.labels), node.spec.labels];
  return {
    name: nodeName(cluster.metadata.name, node.id),
    labels: layered(labels, ...userLabels.map((map) => inputs.overlay(map, fixed))),
    annotations: layered(
      metrics ? { 'prometheus.io/scrape': 'true', 'prometheus.io/port': String(metrics) } : {},
      pod.annotations,
      ...configs.flatMap((config) => [config.nifiAnnotations, config.podMetadata.annotations]),
      { [WIRING]: JSON.stringify(wiringOf(cluster)) },
    ),
  };
}

export function podOf(cluster: Cluster, node: Node, parts: PodParts): Pod {
  const { spec } = cluster;
  const { volumes, mounts } = volumesOf(cluster, node, parts.storage);
  const containers = [nifiContainer(cluster, node, parts.login, mounts), ...spec.sidecarConfigs];
  const aliases = [...node.configs.flatMap((config) => config.hostAliases), ...spec.pod.hostAliases];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: metadataOf(cluster, node, parts),
    spec: {
      hostname: nodeName(cluster.metadata.name, node.id),
      subdomain: serviceName(cluster),
      initContainers: spec.initContainers.map((container) => withShared(container, node)),
      containers: containers.map((container) => withShared(container, node)),
      volumes,
      terminationGracePeriodSeconds: spec.pod.terminationGracePeriodSeconds,
      serviceAccountName: node.get('serviceAccountName'),
      imagePullSecrets: distinctBy(
        node.configs.flatMap((config) => config.imagePullSecrets),
        ({ name }) => name,
      ),
      securityContext: {
        runAsNonRoot: true,
        runAsUser: node.get('runAsUser') ?? DEFAULT_USER,
        fsGroup: node.get('fsGroup') ?? DEFAULT_USER,
        seccompProfile: node.get('seccompProfile') ?? { type: 'RuntimeDefault' },
      },
      hostAliases: distinctBy(aliases, ({ ip }) => ip),
      priorityClassName: node.get('priorityClassName'),
      nodeSelector: layered(...node.configs.toReversed().map((config) => config.nodeSelector)),
      tolerations: node.configs.flatMap((config) => config.tolerations),
      topologySpreadConstraints: spec.topologySpreadConstraints,
      affinity: {
        nodeAffinity: node.get('nodeAffinity'),
        podAffinity: node.get('podAffinity'),
        podAntiAffinity: node.get('podAntiAffinity') ?? apart(cluster),
      },
    },
  };
}
