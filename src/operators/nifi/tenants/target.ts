import {
  hasCondition,
  type Inputs,
  kinds,
  type Outcome,
  type Pod,
  type Resource,
  waiting,
} from '../../../index.ts';
import { controllerOf, hasTenants, kindBeside } from '../names.ts';
import { type Api, apiOf, attempt, NifiError, patiently } from '../protocol/api.ts';
import { type Cluster, clusterSpec } from '../schema/cluster.ts';
import type { GroupSpec, UserSpec } from '../schema/tenants.ts';
import { type Access, credentialsOf, wiringOf } from '../wiring.ts';

export type Tenant = Resource<UserSpec | GroupSpec>;

/** The NiFi in which a user or a group is kept. */
export interface Target {
  access: Access;
  pods: Pod[];
  /** Its one node runs outside any cluster. */
  standalone: boolean;
}

/** A node may be disconnected, or not yet allowed to act for others, so a few are tried. */
const MAX_NODES_TRIED = 3;

export function clusterKey({ metadata, spec: { clusterRef } }: Tenant): string {
  return `${clusterRef.namespace || metadata.namespace}/${clusterRef.name}`;
}

/** The tenant's cluster, unless it is gone or going. */
export function clusterOf(tenant: Tenant, inputs: Inputs): Cluster | undefined {
  const first = inputs.remember('cluster', () => clusterKey(tenant));
  if (first !== clusterKey(tenant)) {
    inputs.reject('spec.clusterRef', `cannot change from ${first}; delete this resource and create another`);
  }
  const { name, namespace } = tenant.spec.clusterRef;
  const cluster = inputs.get(kindBeside(tenant, 'NifiCluster'), name, namespace);
  if (!cluster || cluster.metadata.deletionTimestamp) return undefined;
  const { data: spec } = clusterSpec.safeParse(withoutNulls(cluster.spec));
  if (!spec) inputs.reject('spec.clusterRef', `NifiCluster/${name} is invalid; mend it first`);
  if (!spec.listenersConfig.sslSecrets) {
    inputs.reject('spec.clusterRef', `NifiCluster/${name} has no users; give it listenersConfig.sslSecrets`);
  }
  // One that comes from a file may name no namespace.
  const metadata = { ...cluster.metadata, namespace: namespace || tenant.metadata.namespace };
  return { ...cluster, metadata, spec };
}

export function withoutNulls(spec: unknown): unknown {
  return JSON.parse(JSON.stringify(spec ?? {}), (_, value) => value ?? undefined);
}

/** Absent where NiFi keeps no users. */
export function targetOf(cluster: Cluster, inputs: Inputs): Target | undefined {
  if (!hasTenants(cluster)) return undefined;
  const { name, namespace, uid } = cluster.metadata;
  const secret = inputs.secret({ name: controllerOf(cluster).secretName, namespace, optional: true });
  const pods = inputs
    .list(kinds.Pod, namespace)
    .filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid))
    .filter((pod) => hasCondition(pod, 'Ready'));
  const [node, ...others] = cluster.spec.nodes;
  const group = cluster.spec.nodeConfigGroups[node?.nodeConfigGroup ?? ''];
  return {
    access: { cluster: name, adopted: wiringOf(cluster), credentials: credentialsOf(secret) },
    pods,
    standalone: others.length === 0 && (node?.nodeConfig?.isNode ?? group?.isNode) === false,
  };
}

/** Works through a node that is connected, since a change made on any other would be its alone. */
export async function onCluster(
  { access, pods, standalone }: Target,
  signal: AbortSignal,
  work: (api: Api) => Promise<Outcome>,
): Promise<Outcome> {
  let problem = 'none is ready';
  for (const pod of pods.slice(0, MAX_NODES_TRIED)) {
    const api = apiOf(pod, access, signal);
    const answer = await attempt(api('GET', '/controller/cluster'));
    if (!(answer instanceof NifiError) || (standalone && answer.status === 404)) return patiently(work(api));
    problem = answer.message;
  }
  return waiting(`waiting for a connected node of NifiCluster/${access.cluster}: ${problem}`);
}
