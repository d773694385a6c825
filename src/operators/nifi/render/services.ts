import {
  disruptionBudget,
  type Inputs,
  inheritable,
  type KubeObject,
  type k8s,
  type Labels,
  type Service,
} from '../../../index.ts';
import { clusterLabels, nodeName, serviceName } from '../names.ts';
import type { Cluster, ClusterSpec } from '../schema/cluster.ts';
import { portName } from './listeners.ts';

type External = ClusterSpec['externalServices'][number];

function service(
  cluster: Cluster,
  name: string,
  extra: { labels?: Labels; annotations?: Labels },
  spec: k8s.V1ServiceSpec,
): Service {
  const common = cluster.spec.service;
  const labels = { ...common.labels, ...extra.labels };
  const annotations = { ...common.annotations, ...extra.annotations };
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, labels, annotations },
    spec: { selector: clusterLabels(cluster.metadata.name), ...spec },
  };
}

function externalPorts(cluster: Cluster, { spec }: External, inputs: Inputs): k8s.V1ServicePort[] {
  const listeners = cluster.spec.listenersConfig.internalListeners;
  return spec.portConfigs.map((config) => {
    const listener =
      listeners.find(({ name }) => name === config.internalListenerName) ??
      inputs.reject(
        [config, 'internalListenerName'],
        `names no listener; there are ${listeners.map(({ name }) => name).join(', ')}`,
      );
    const repeated = spec.portConfigs.find((each) => each.internalListenerName === listener.name) !== config;
    return {
      name: repeated ? `${portName(listener)}-${config.port}` : portName(listener),
      port: config.port,
      targetPort: listener.containerPort,
      protocol: config.protocol ?? listener.protocol,
      nodePort: ['NodePort', 'LoadBalancer'].includes(spec.type ?? '') ? config.nodePort : undefined,
    };
  });
}

function externalService(cluster: Cluster, external: External, labels: Labels, inputs: Inputs): Service {
  const { portConfigs: _, ...given } = external.spec;
  const metadata = {
    labels: { ...labels, ...external.metadata.labels },
    annotations: inputs.overlay(external.serviceAnnotations, external.metadata.annotations),
  };
  return service(cluster, external.name, metadata, {
    sessionAffinity: 'ClientIP',
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value)),
    ports: externalPorts(cluster, external, inputs),
  });
}

export function servicesOf(cluster: Cluster, labels: Labels, inputs: Inputs): Service[] {
  const { metadata, spec } = cluster;
  const ports = spec.listenersConfig.internalListeners.map((listener) => ({
    name: portName(listener),
    port: listener.containerPort,
    targetPort: listener.containerPort,
    protocol: listener.protocol,
  }));
  const externals = spec.externalServices.map((each) => externalService(cluster, each, labels, inputs));
  if (spec.service.headlessEnabled) {
    const headless = { clusterIP: 'None', publishNotReadyAddresses: true, ports };
    return [
      service(cluster, serviceName(cluster), { labels: inheritable(metadata).labels }, headless),
      ...externals,
    ];
  }
  const perNode = spec.nodes.map(({ id }) => {
    const selector = { ...clusterLabels(metadata.name), nodeId: String(id) };
    return service(
      cluster,
      nodeName(metadata.name, id),
      { labels: { ...labels, ...selector } },
      { selector, ports },
    );
  });
  return [service(cluster, serviceName(cluster), { labels }, { ports }), ...perNode, ...externals];
}

export function budgetOf({ metadata, spec }: Cluster, inputs: Inputs): KubeObject[] {
  if (!spec.disruptionBudget.create) return [];
  const [, amount, percent] =
    /^(\d+)$|^(\d+(?:\.\d+)?)%$/.exec(String(spec.disruptionBudget.budget ?? '') || '1') ??
    inputs.reject('spec.disruptionBudget.budget', 'must be a whole number or a percentage, such as 1 or 25%');
  const nodes = spec.nodes.length;
  const down = percent ? Math.floor((Number(percent) * nodes) / 100) : Number(amount);
  const named = { name: `${metadata.name}-pdb`, labels: inheritable(metadata).labels };
  return [disruptionBudget(named, clusterLabels(metadata.name), { minAvailable: Math.max(1, nodes - down) })];
}
