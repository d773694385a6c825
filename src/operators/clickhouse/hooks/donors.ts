import { type Member, type Outcome, waiting } from '../../../index.ts';
import {
  ask,
  clusterOf,
  hasTables,
  health,
  policyFor,
  type Seen,
  type Shard,
  seen,
  type View,
} from './observe.ts';

/** The servers from which a joining member gets its tables, and which of those. */
export interface Donors {
  servers: Seen[];
  /** They are replicas of its own shard, so it can get their rows too. */
  sameShard: boolean;
  tables: 'All' | 'DistributedTablesOnly' | 'None';
}

/** Its claims were kept from an earlier resource of this name. */
function hasOlderClaims({ claims }: Member, { resource }: Shard): boolean {
  const born = resource.metadata.creationTimestamp ?? '';
  return claims.some(({ metadata }) => (metadata.creationTimestamp ?? born) < born);
}

/** A host that has tables and does not answer is waited for: its silence is no empty schema. */
export async function donorsFor(member: Member, shard: Shard, view: View): Promise<Donors | Outcome> {
  const { schema } = policyFor(member, shard);
  const established = (other: Member): boolean =>
    other.name !== member.name && (hasTables(other, shard) || hasOlderClaims(other, shard));
  const silent = (others: Member[]): Outcome =>
    waiting(`${member.name} needs its tables from a host such as ${others[0]?.name}, and none answers`);

  const replicas = shard.members.filter(established);
  if (replicas.length > 0) {
    const fitness = (other: Member): number => Number(health(other, view, shard).healthy);
    const servers = replicas
      .sort((a, b) => fitness(b) - fitness(a))
      .flatMap((other) => seen(other, view) ?? []);
    const enough = servers.length > 0 || schema.replica === 'None';
    return enough ? { servers, sameShard: true, tables: schema.replica } : silent(replicas);
  }

  const others = shard.everyone.filter(
    (other) => clusterOf(other) === clusterOf(member) && established(other),
  );
  if (others.length === 0 || schema.shard === 'None')
    return { servers: [], sameShard: false, tables: 'None' };
  for (const other of others.filter(({ ready }) => ready)) {
    const answer = await ask(other, shard);
    if (typeof answer !== 'string') return { servers: [answer], sameShard: false, tables: schema.shard };
  }
  return silent(others);
}
