import type { Resource, z } from '../../../index.ts';
import { controllerOf, nodeIdentity } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import { clusterKey, type Tenant, withoutNulls } from './target.ts';

export function identityOf({ kind, metadata, spec }: Tenant): string {
  return spec.identity || (kind === 'NifiUser' ? metadata.name : `${metadata.namespace}-${metadata.name}`);
}

/** The operator's and the nodes'. */
export function vitalIdentities(cluster: Cluster): string[] {
  return [controllerOf(cluster).identity, ...cluster.spec.nodes.map(({ id }) => nodeIdentity(cluster, id))];
}

/** Those that are valid, for the cluster with this key, and not being deleted. */
export function validFor<Spec extends Tenant['spec']>(
  key: string,
  schema: z.ZodType<Spec>,
  resources: (Resource | undefined)[],
): Resource<Spec>[] {
  return resources.flatMap((resource) => {
    const { data: spec } = schema.safeParse(withoutNulls(resource?.spec));
    if (!resource || !spec || resource.metadata.deletionTimestamp) return [];
    const tenant = { ...resource, spec };
    return clusterKey(tenant) === key ? [tenant] : [];
  });
}
