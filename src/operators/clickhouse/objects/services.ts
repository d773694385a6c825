import { disruptionBudget, type KubeObject, type k8s, kinds, type Service } from '../../../index.ts';
import { label, READY } from '../labels.ts';
import type { Host } from '../model/host.ts';
import type { Installation } from '../model/installation.ts';
import type { Cluster, Shard } from '../model/layout.ts';
import { at } from '../model/merge.ts';
import { expand, type Scope } from '../model/scope.ts';
import type { ServiceTemplate } from '../schema/spec.ts';
import { isOn } from '../schema/values.ts';
import { targetOf } from './container.ts';
import { metadataOf } from './metadata.ts';

type Template = Omit<ServiceTemplate, 'name'>;

const NAMES = {
  chi: 'clickhouse-{chi}',
  cluster: 'cluster-{chi}-{cluster}',
  shard: 'shard-{chi}-{cluster}-{shard}',
  host: 'chi-{chi}-{cluster}-{host}',
};

function withTarget(port: k8s.V1ServicePort, hosts: Host[]): k8s.V1ServicePort {
  const name = port.targetPort;
  if (typeof name !== 'string') return port;
  return {
    ...port,
    targetPort: hosts.map((host) => targetOf(host, name)).find((each) => each !== name) ?? name,
  };
}

function serviceOf(
  chi: Installation,
  level: keyof typeof NAMES,
  scope: Scope,
  hosts: Host[],
  { generateName, metadata, spec = {} }: Template,
): Service {
  const serving = level === 'host' ? undefined : { [READY]: 'yes' };
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      name: expand(generateName || NAMES[level], scope),
      ...metadataOf(chi, scope, { [label('Service')]: level }, metadata),
    },
    spec: {
      ...spec,
      ports: spec.ports?.map((port) => withTarget(port, hosts)),
      selector: chi.inputs.overlay(spec.selector, scope.selector, serving),
    },
  };
}

/** Headless, unless it was adopted from a release whose default was a load balancer or a cluster IP. */
function defaultTemplate(chi: Installation, hosts: Host[]): Template {
  const exposure = chi.inputs.inherited(kinds.Service, expand(NAMES.chi, chi), 'exposure', ({ spec }) => ({
    type: spec.type ?? 'ClusterIP',
    ...(spec.clusterIP === 'None' && { clusterIP: 'None' }),
    ...(spec.externalTrafficPolicy && { externalTrafficPolicy: spec.externalTrafficPolicy }),
  })) ?? { type: 'ClusterIP', clusterIP: 'None' };
  const ports = (
    [
      ['http', 8123],
      ['tcp', 9000],
      ['https', 8443],
      ['secureclient', 9440],
    ] as const
  ).filter(([name]) => hosts.some((host) => host.ports.has(name)));
  // TLS ports join only where there are no plain ones, so that a load balancer opens nothing new.
  const plain = ports.filter(([name]) => name === 'http' || name === 'tcp');
  const open = plain.length > 0 ? plain : ports;
  return { spec: { ...exposure, ports: open.map(([name, port]) => ({ name, port, targetPort: name })) } };
}

/** The Services through which clients reach the whole installation. */
export function installationServices(chi: Installation, hosts: Host[]): Service[] {
  const names = chi.spec.defaults?.templates ?? {};
  const templates = new Set([
    ...[chi.catalog.nearest('serviceTemplates', [chi.spec.defaults], 'serviceTemplate') ?? []].flat(),
    ...(names.serviceTemplates ?? []).map((name) =>
      chi.catalog.named('serviceTemplates', name, at(names, 'serviceTemplates')),
    ),
  ]);
  return (templates.size > 0 ? [...templates] : [defaultTemplate(chi, hosts)]).map((template) =>
    serviceOf(chi, 'chi', chi, hosts, template),
  );
}

export function hostService(chi: Installation, host: Host): Service {
  const ports = [...host.ports].map(([name, port]) => ({ name, port, targetPort: port }));
  const spec = { type: 'ClusterIP', clusterIP: 'None', publishNotReadyAddresses: true, ports };
  return serviceOf(chi, 'host', host, [host], host.serviceTemplate ?? { spec });
}

function budgetOf(chi: Installation, shard: Shard): KubeObject {
  const minAvailable = Math.max(shard.hosts.length - (shard.cluster.spec.pdbMaxUnavailable ?? 1), 0);
  const metadata = { name: expand('chi-{chi}-{cluster}-{shard}', shard), ...metadataOf(chi, shard) };
  return disruptionBudget(metadata, shard.selector, { minAvailable });
}

/** A cluster's and its shards' Services, where they have templates, and a budget for each shard. */
export function clusterObjects(chi: Installation, cluster: Cluster): KubeObject[] {
  const levels = [cluster.spec, chi.spec.defaults];
  const objects: KubeObject[] = [];
  const own = chi.catalog.nearest('serviceTemplates', levels, 'clusterServiceTemplate');
  const hosts = cluster.shards.flatMap((shard) => shard.hosts);
  if (own) objects.push(serviceOf(chi, 'cluster', cluster, hosts, own));
  for (const shard of cluster.shards) {
    const template = chi.catalog.nearest('serviceTemplates', [shard.spec, ...levels], 'shardServiceTemplate');
    if (template) objects.push(serviceOf(chi, 'shard', shard, shard.hosts, template));
    if (isOn(cluster.spec.pdbManaged) ?? true) objects.push(budgetOf(chi, shard));
  }
  return objects;
}
