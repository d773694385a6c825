import { defineKind, type Kind, type Labels, type Resource, shortCommonName } from '../../index.ts';
import type { Cluster } from './schema/cluster.ts';

export const KONPYUTAIKA = 'nifi.konpyutaika.com';
export const ORANGE = 'nifi.orange.com';

export const HOME = '/opt/nifi/nifi-current';
export const KEY_STORES = '/var/run/secrets/java.io/keystores';

export function isOrange({ apiVersion }: Resource): boolean {
  return apiVersion.startsWith(`${ORANGE}/`);
}

/** One of NiFiKop's kinds. Each is served as v1alpha1; the newer group stores its main kinds as v1. */
export function nifiKind(group: string, kind: string, version = 'v1'): Kind<Resource> {
  const apiVersion = `${group}/${group === ORANGE ? 'v1alpha1' : version}`;
  return defineKind(apiVersion, kind, `${kind.toLowerCase()}s`);
}

/** A kind in the API group of this resource. */
export function kindBeside(resource: Resource, kind: string): Kind<Resource> {
  return nifiKind(isOrange(resource) ? ORANGE : KONPYUTAIKA, kind);
}

export function clusterLabels(cluster: string): Labels {
  return { app: 'nifi', nifi_cr: cluster };
}

export function idOf(labels: Labels | undefined): number {
  return Number(labels?.nodeId);
}

/** The pod's host name, and its name unless it was adopted. */
export function nodeName(cluster: string, id: number): string {
  return `${cluster}-${id}-node`;
}

export function serviceName({ metadata, spec: { service } }: Cluster): string {
  const template = service.serviceTemplate || (service.headlessEnabled ? '%s-headless' : '%s-all-node');
  return template.replace('%s', metadata.name);
}

/** The forms of a Service's name that resolve, from the fully qualified one down. */
function formsOf({ metadata: { namespace }, spec: { listenersConfig } }: Cluster, name: string): string[] {
  const domain = listenersConfig.clusterDomain || 'cluster.local';
  if (listenersConfig.useExternalDNS) return [`${name}.${domain}`];
  return [`${name}.${namespace}.svc.${domain}`, `${name}.${namespace}.svc`, `${name}.${namespace}`, name];
}

/** What follows a node's name in the address that NiFi knows it by. */
export function nodeDomain(cluster: Cluster): string {
  return String(formsOf(cluster, serviceName(cluster))[0]);
}

function formsOfNode(cluster: Cluster, id: number): string[] {
  const name = nodeName(cluster.metadata.name, id);
  return formsOf(cluster, cluster.spec.service.headlessEnabled ? `${name}.${serviceName(cluster)}` : name);
}

/** Every name under which a node can be reached. */
export function hostNames(cluster: Cluster, id: number): string[] {
  const name = nodeName(cluster.metadata.name, id);
  const short = cluster.spec.service.headlessEnabled && !cluster.spec.listenersConfig.useExternalDNS;
  return [
    ...new Set([
      ...formsOf(cluster, serviceName(cluster)),
      ...formsOfNode(cluster, id),
      short ? name : `${name}.${nodeDomain(cluster)}`,
    ]),
  ];
}

/** Who a node is to NiFi: the common name of its certificate, and the name of its NifiUser. */
export function nodeIdentity(cluster: Cluster, id: number): string {
  return (
    cluster.spec.nodeUserIdentityTemplate?.replace('%d', String(id)) ||
    shortCommonName(String(formsOfNode(cluster, id)[0]), nodeName(cluster.metadata.name, id))
  );
}

export function nodeCertificateName(cluster: Cluster, id: number): string {
  return `${cluster.metadata.name}-${id}-server-certificate`;
}

/** Who the operator is to NiFi, and the Secret with its certificate. */
export function controllerOf(cluster: Cluster): { identity: string; secretName: string } {
  const { spec, metadata } = cluster;
  const name =
    spec.controllerUserIdentity ||
    (spec.nifiControllerTemplate || '%s-controller').replace('%s', metadata.name);
  if (!isOrange(cluster)) return { identity: name, secretName: name };
  const domain = spec.listenersConfig.clusterDomain || 'cluster.local';
  return { identity: shortCommonName(`${name}.${metadata.namespace}.mgt.${domain}`, name), secretName: name };
}

/** Whether NiFi keeps users and policies, which it does under TLS unless one user may do everything. */
export function hasTenants({ spec }: Cluster): boolean {
  const { listenersConfig, singleUserConfiguration: single } = spec;
  return !!listenersConfig.sslSecrets && !(single.enabled && single.authorizerEnabled);
}
