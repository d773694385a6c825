import { done, type Outcome, progressed, type Task, type TaskContext, waiting } from '../../../index.ts';
import type { Api } from '../protocol/api.ts';
import { type Entity, listOf, PATHS } from './entities.ts';
import { grantedPaths, type Side, syncPolicies } from './policies.ts';
import type { Register } from './register.ts';
import { onCluster, type Target } from './target.ts';

export interface TenantSettings {
  /** Absent when there is no NiFi to keep it in. */
  target?: Target;
  /** What the cluster has listed as its own to remove. */
  register?: Register;
  identity: string;
  policies: string[];
  /** For a group: its users' identities. */
  members?: string[];
  /** The identities that the cluster or other resources need, which this one never renames. */
  needed: string[];
  /** It is the operator or a node. If it lost a policy, no one might be left who could give it back. */
  vital: boolean;
}

type Context = TaskContext<TenantSettings>;

const POLL_MS = 120_000;

/** By its identity, or else by the id that it had before it was renamed. */
function find(entities: Entity[], { settings, resource }: Context): Entity | undefined {
  return (
    entities.find(({ component }) => component.identity === settings.identity) ??
    entities.find(
      ({ id, component }) => id === resource.status?.id && !settings.needed.includes(component.identity),
    )
  );
}

function sameIds(a: { id: string }[] = [], b: { id: string }[] = []): boolean {
  return a.length === b.length && a.every(({ id }) => b.some((other) => other.id === id));
}

async function sync(api: Api, side: Side, context: Context): Promise<Outcome> {
  const { identity, members, policies, vital } = context.settings;
  const all = { users: await listOf(api, 'users'), userGroups: await listOf(api, 'userGroups') };
  const known = new Map(all.users.map(({ id, component }) => [component.identity, { id }]));
  const users = members?.flatMap((member) => known.get(member) ?? []);
  const entity = find(all[side], context);
  if (!entity) {
    await api('POST', PATHS[side], { revision: { version: 0 }, component: { identity, users } });
    return progressed(`Created ${identity} in NiFi`);
  }
  const { id, revision, component } = entity;
  if (context.resource.status?.id !== id) await context.report({ id, version: revision.version });
  if (component.identity !== identity || !sameIds(component.users, users)) {
    await api('PUT', `${PATHS[side]}/${encodeURIComponent(id)}`, {
      revision,
      component: { id, identity, users },
    });
    return progressed(`Updated ${identity} in NiFi`);
  }
  const groups = all.userGroups.filter((group) => group.component.users?.some((user) => user.id === id));
  const inherited = groups.flatMap((group) => grantedPaths(group.component.accessPolicies));
  const held = grantedPaths(component.accessPolicies);
  const outcome = await syncPolicies(api, { side, id, held, spared: vital ? held : inherited }, policies);
  const absent = members?.find((member) => !known.has(member));
  return outcome.state === 'done' && absent
    ? waiting(`waiting for the user ${absent} to be in NiFi`)
    : outcome;
}

/** Keeps a user or a group in NiFi, with its policies. Its cluster removes it. */
export function tenantTask(side: Side): Task<TenantSettings> {
  return {
    pollMs: POLL_MS,
    async run(context) {
      const { target, register, identity } = context.settings;
      if (!target) return done;
      if (!register?.[side].includes(identity))
        return waiting(`waiting for NifiCluster/${target.access.cluster} to list it in its status`);
      return onCluster(target, context.signal, (api) => sync(api, side, context));
    },
  };
}
