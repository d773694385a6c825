import { done, type Member, type Outcome, waiting } from '../../../index.ts';
import { since } from '../version.ts';
import { gravest } from './configuration.ts';
import { policyFor, type Seen, type Shard, type View } from './observe.ts';
import {
  dropFromDatabases,
  dropInactive,
  removeByHand,
  replicatedTables,
  sessionAlive,
  tableBehind,
} from './replication.ts';
import { answering, heirsOf, replicaName } from './rows.ts';
import type { Server } from './server.ts';
import { sql } from './sql.ts';

async function childrenOf(server: Server, path: string): Promise<string[]> {
  const nodes = await server.rows<{ name: string }>(
    sql`SELECT name FROM system.zookeeper WHERE path = ${path}`,
  );
  return nodes.map(({ name }) => name);
}

/** For a release that cannot drop a replica: names what is left of it, until the user has removed that. */
async function awaitRemoval(server: Server, replica: string): Promise<Outcome> {
  const paths: string[] = [];
  for (const { zookeeper_path } of await replicatedTables(server)) {
    if (!(await childrenOf(server, `${zookeeper_path}/replicas`)).includes(replica)) continue;
    const path = `${zookeeper_path}/replicas/${replica}`;
    if ((await childrenOf(server, path)).includes('is_active')) return sessionAlive(replica);
    paths.push(path);
  }
  return paths.length > 0
    ? removeByHand(`this release cannot drop the removed replica ${replica}`, paths)
    : done;
}

async function dropReplica(heir: Seen, replica: string): Promise<Outcome> {
  if (heir.version < since.dropReplica) return awaitRemoval(heir.server, replica);
  const outcome = await dropInactive(heir.server, sql`SYSTEM DROP REPLICA ${replica}`, replica);
  return outcome.state === 'done' ? dropFromDatabases(heir, replica) : outcome;
}

/** Drops a removed replica from ZooKeeper, through the replicas that remain. */
export async function forget(member: Member, shard: Shard, view: View): Promise<Outcome> {
  const heirs = heirsOf(member, shard);
  if (heirs.length === 0 || !policyFor(member, shard).drop.removed) return done;
  const replica = replicaName(member, shard);
  const servers = answering(heirs, view).filter(({ readOnlyTables }) => readOnlyTables === 0);
  if (servers.length === 0)
    return waiting(`dropping replica ${replica} needs a healthy replica of its shard`);

  const behind = await Promise.all(servers.map((heir) => tableBehind(heir, replica, true)));
  if (behind.every(Boolean)) {
    const risk = `Table ${behind[0]} has rows that only the removed ${member.name} had. Put that host back to save them`;
    const approval = shard.approval(`drop-${member.name}`, risk);
    if (approval.state !== 'done') return approval;
  }
  const outcomes: Outcome[] = [];
  for (const heir of servers) outcomes.push(await dropReplica(heir, replica));
  return gravest(outcomes);
}
