import type { Inputs, Rendering, Resource, z } from '../../../index.ts';
import { kindBeside } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import { type GroupSpec, groupSpec, type UserSpec, userSpec } from '../schema/tenants.ts';
import { userCertificate } from './certificate.ts';
import { identityOf, validFor, vitalIdentities } from './identity.ts';
import { checkPolicies, pathsOf } from './policies.ts';
import { registerOf } from './register.ts';
import type { TenantSettings } from './sync.ts';
import { clusterKey, clusterOf, type Tenant, targetOf } from './target.ts';

const NO_TENANTS = 'the cluster’s single-user authorizer keeps no users, groups or policies';

function isSame(a: Resource, b: Resource): boolean {
  return (
    a.kind === b.kind && a.metadata.namespace === b.metadata.namespace && a.metadata.name === b.metadata.name
  );
}

/** `alike` are the resources for its identity, which add up so that they do not undo each other. */
function settingsOf<Spec extends Tenant['spec']>(
  tenant: Resource<Spec>,
  schema: z.ZodType<Spec>,
  cluster: Cluster | undefined,
  inputs: Inputs,
): { settings: TenantSettings; alike: Resource<Spec>[] } {
  const target = cluster && targetOf(cluster, inputs);
  checkPolicies(tenant.spec.accessPolicies, inputs);
  if (cluster && !target) inputs.ignore('spec.accessPolicies', NO_TENANTS);
  const identity = identityOf(tenant);
  const others = inputs.list(kindBeside(tenant, tenant.kind)).filter((other) => !isSame(other, tenant));
  const peers = validFor(clusterKey(tenant), schema, others);
  const alike = [tenant, ...peers.filter((peer) => identityOf(peer) === identity)];
  const vital = cluster ? vitalIdentities(cluster) : [];
  const policies = alike.flatMap(({ spec }) => pathsOf(spec.accessPolicies));
  const needed = [...vital, ...peers.map(identityOf)];
  const register = cluster && registerOf(cluster);
  return {
    settings: { target, register, identity, policies, needed, vital: vital.includes(identity) },
    alike,
  };
}

function missing(tenant: Tenant): string {
  return `NifiCluster ${clusterKey(tenant)} to exist`;
}

export function renderUser(user: Resource<UserSpec>, inputs: Inputs): Rendering<TenantSettings> {
  const cluster = clusterOf(user, inputs);
  const { settings } = settingsOf(user, userSpec, cluster, inputs);
  if (!cluster) return { objects: [], settings, waitingFor: missing(user) };
  return { objects: [], settings, ...(user.spec.createCert && userCertificate(user, cluster, inputs)) };
}

export function renderGroup(group: Resource<GroupSpec>, inputs: Inputs): Rendering<TenantSettings> {
  const cluster = clusterOf(group, inputs);
  const { settings, alike } = settingsOf(group, groupSpec, cluster, inputs);
  if (cluster && !settings.target) inputs.ignore('spec.usersRef', NO_TENANTS);
  const members = new Set<string>();
  let waitingFor = cluster ? undefined : missing(group);
  for (const { metadata, spec } of alike) {
    for (const { name, namespace } of spec.usersRef) {
      const found = inputs.get(kindBeside(group, 'NifiUser'), name, namespace || metadata.namespace);
      const [user] = validFor(clusterKey(group), userSpec, [found]);
      if (user) members.add(identityOf(user));
      else waitingFor ??= `NifiUser/${name} to exist, with the same clusterRef`;
    }
  }
  return { objects: [], settings: { ...settings, members: [...members] }, waitingFor };
}
