import type { Api, Revised } from '../protocol/api.ts';
import type { Grant, Side } from './policies.ts';

/** A user or a group as NiFi has it. */
export type Entity = Revised<{ identity: string; accessPolicies?: Grant[]; users?: { id: string }[] }>;

export const PATHS = { users: '/tenants/users', userGroups: '/tenants/user-groups' };

export async function listOf(api: Api, side: Side): Promise<Entity[]> {
  return (await api<Record<Side, Entity[]>>('GET', PATHS[side]))[side];
}
