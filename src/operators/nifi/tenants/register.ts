// A cluster lists each identity in its status before that is put into NiFi, and takes it out of NiFi once no
// resource has it. So users and groups need no finalizer, which would outlive an uninstalled operator.
import {
  done,
  type Inputs,
  type Outcome,
  progressed,
  type Resource,
  type TaskContext,
} from '../../../index.ts';
import { kindBeside } from '../names.ts';
import type { Api } from '../protocol/api.ts';
import type { Cluster } from '../schema/cluster.ts';
import { groupSpec, userSpec } from '../schema/tenants.ts';
import { listOf, PATHS } from './entities.ts';
import { identityOf, validFor, vitalIdentities } from './identity.ts';
import type { Side } from './policies.ts';
import { onCluster, type Target, targetOf } from './target.ts';

export type Register = Record<Side, string[]>;

export interface Tenancy {
  target: Target;
  wanted: Register;
  /** NiFi's ids for all resources that exist, also for those that are invalid or being renamed. */
  heldIds: unknown[];
}

const SIDES = ['users', 'userGroups'] as const;

export function registerOf({ status }: Resource): Register {
  return { users: [], userGroups: [], ...(status?.tenants as Partial<Register> | undefined) };
}

/** Absent where NiFi keeps no users. */
export function tenancyOf(cluster: Cluster, inputs: Inputs): Tenancy | undefined {
  const target = targetOf(cluster, inputs);
  if (!target) return undefined;
  const users = inputs.referrers(kindBeside(cluster, 'NifiUser'));
  const groups = inputs.referrers(kindBeside(cluster, 'NifiUserGroup'));
  const key = `${cluster.metadata.namespace}/${cluster.metadata.name}`;
  return {
    target,
    wanted: {
      users: [...vitalIdentities(cluster), ...validFor(key, userSpec, users).map(identityOf)],
      userGroups: validFor(key, groupSpec, groups).map(identityOf),
    },
    heldIds: [...users, ...groups].map(({ status }) => status?.id),
  };
}

/** Removes one of these from NiFi, or else resolves to those that must stay for now. */
async function removeOne(
  api: Api,
  side: Side,
  orphans: string[],
  heldIds: unknown[],
): Promise<Outcome | string[]> {
  const present = (await listOf(api, side)).filter(({ component }) => orphans.includes(component.identity));
  const doomed = present.find(({ id }) => !heldIds.includes(id));
  if (!doomed) return present.map(({ component }) => component.identity);
  await api('DELETE', `${PATHS[side]}/${encodeURIComponent(doomed.id)}?version=${doomed.revision.version}`);
  return progressed(`Removed ${doomed.component.identity} from NiFi`);
}

export async function keepRegister(context: TaskContext<{ tenancy?: Tenancy }>): Promise<Outcome> {
  const { tenancy } = context.settings;
  if (!tenancy) return done;
  const { target, wanted, heldIds } = tenancy;
  const orphans = registerOf(context.resource);
  for (const side of SIDES) orphans[side] = orphans[side].filter((each) => !wanted[side].includes(each));
  const listed = (side: Side): string[] => [...new Set([...wanted[side], ...orphans[side]])].sort();
  const save = (): Promise<void> =>
    context.report({ tenants: { users: listed('users'), userGroups: listed('userGroups') } });

  await save();
  const sides = SIDES.filter((side) => orphans[side].length > 0);
  if (sides.length === 0) return done;
  return onCluster(target, context.signal, async (api) => {
    for (const side of sides) {
      const result = await removeOne(api, side, orphans[side], heldIds);
      if (!Array.isArray(result)) return result;
      orphans[side] = result;
    }
    await save();
    return done;
  });
}
