import { done, type Inputs, type Outcome, progressed } from '../../../index.ts';
import { type Api, attempt, NifiError, type Revised, rootGroupOf } from '../protocol/api.ts';
import type { AccessPolicy } from '../schema/tenants.ts';

/** A policy as a tenant's entity lists it. */
export type Grant = { component?: { action: string; resource: string } };

export type Side = 'users' | 'userGroups';

type Policy = Revised<{ resource: string } & Record<Side, { id: string }[]>>;

/** Stands for the root process group's id, which only NiFi knows. */
const ROOT = '<root>';
/** Each change goes to every node, so a pass makes only so many. */
const CHANGES_PER_PASS = 6;

/** Policies as their paths below /policies, such as `read/flow`. */
export function pathsOf(policies: AccessPolicy[]): string[] {
  return policies.map((policy) => {
    if (policy.type === 'global') return `${policy.action}${policy.resource}`;
    const component = `/${policy.componentType}/${policy.componentId || ROOT}`;
    return `${policy.action}${policy.resource === '/' ? '' : policy.resource}${component}`;
  });
}

export function checkPolicies(policies: AccessPolicy[], inputs: Inputs): void {
  for (const policy of policies) {
    if (policy.type === 'global') {
      if (policy.resource === '/')
        inputs.reject([policy, 'resource'], 'is / only for a component; name a resource');
    } else if (!policy.componentType) {
      inputs.reject([policy], 'needs a componentType, such as process-groups');
    } else if (!policy.componentId && policy.componentType !== 'process-groups') {
      inputs.reject([policy], 'needs a componentId');
    }
  }
}

export function grantedPaths(grants: Grant[] = []): string[] {
  return grants.flatMap(({ component }) => (component ? [`${component.action}${component.resource}`] : []));
}

async function setGrant(api: Api, path: string, side: Side, id: string, granted: boolean): Promise<void> {
  const action = path.slice(0, path.indexOf('/'));
  const resource = path.slice(action.length);
  const found = await attempt(api<Policy>('GET', `/policies/${encodeURI(path)}`));
  if (found instanceof NifiError && found.status !== 404) throw found;
  // For a component with no policy of its own, NiFi answers with the one that it inherits.
  if (found instanceof NifiError || found.component.resource !== resource) {
    const component = { action, resource, users: [], userGroups: [], [side]: [{ id }] };
    if (granted) await api('POST', '/policies', { revision: { version: 0 }, component });
    return;
  }
  const ids = (list: { id: string }[]): { id: string }[] => list.map((each) => ({ id: each.id }));
  const { users, userGroups } = found.component;
  const others = ids(found.component[side]).filter((each) => each.id !== id);
  const component = {
    id: found.id,
    users: ids(users),
    userGroups: ids(userGroups),
    [side]: granted ? [...others, { id }] : others,
  };
  await api('PUT', `/policies/${encodeURIComponent(found.id)}`, { revision: found.revision, component });
}

export interface Holdings {
  side: Side;
  id: string;
  /** What it has, in its own right or through a group. */
  held: string[];
  /** What is not to be taken away, such as what its groups have. */
  spared: string[];
}

/** Gives a tenant these policies, and takes away all others. */
export async function syncPolicies(api: Api, tenant: Holdings, paths: string[]): Promise<Outcome> {
  const root = paths.some((path) => path.endsWith(ROOT)) ? await rootGroupOf(api) : '';
  const wanted = new Set(paths.map((path) => path.replace(ROOT, root)));
  const changes = [
    ...[...wanted].filter((path) => !tenant.held.includes(path)),
    ...tenant.held.filter((path) => !wanted.has(path) && !tenant.spared.includes(path)),
  ].slice(0, CHANGES_PER_PASS);
  for (const path of changes) await setGrant(api, path, tenant.side, tenant.id, wanted.has(path));
  const told = changes.map((path) => `${wanted.has(path) ? 'granted' : 'revoked'} ${path}`);
  return changes.length > 0 ? progressed(`In NiFi: ${told.join(', ')}`) : done;
}
