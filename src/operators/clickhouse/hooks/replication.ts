import pMap from 'p-map';
import { done, type Outcome, stalled, waiting } from '../../../index.ts';
import { since } from '../version.ts';
import type { Seen } from './observe.ts';
import { codes, refusal, type Server } from './server.ts';
import { identifier, type Sql, sql } from './sql.ts';

export interface ReplicatedTable {
  database: string;
  table: string;
  zookeeper_path: string;
  is_readonly: number;
}

export const PARALLEL_QUERIES = 8;

export function replicatedTables(server: Server): Promise<ReplicatedTable[]> {
  return server.rows(sql`SELECT database, table, zookeeper_path, is_readonly FROM system.replicas`);
}

/** Makes a table read the replication log. Whether it then has everything shows in its queue. */
async function readLog({ server, version }: Seen, { database, table }: ReplicatedTable): Promise<void> {
  const mode = version >= since.lightweightSync ? sql`LIGHTWEIGHT` : sql``;
  const statement = sql`SYSTEM SYNC REPLICA ${identifier(database, table)} ${mode}`;
  const error = await server.run(statement, { receive_timeout: 1 }).catch(refusal);
  if (error && error.code !== codes.timeout) throw error;
}

/**
 * A table of which a server lacks parts that were written before this call, or by the replica `writer` at any
 * time. With `onlyWriter`, the first kind does not count.
 */
export async function tableBehind(
  seen: Seen,
  writer?: string,
  onlyWriter = false,
): Promise<string | undefined> {
  const { server } = seen;
  const tables = await replicatedTables(server);
  if (tables.length === 0) return undefined;
  const { now } = await server.row<{ now: number }>(sql`SELECT toUnixTimestamp(now()) AS now`);
  const byWriter = writer ? sql`OR source_replica = ${writer}` : sql``;
  const lacking = (): Promise<Pick<ReplicatedTable, 'database' | 'table'>[]> =>
    server.rows(sql`
      SELECT database, table FROM system.replication_queue
      WHERE type IN ('GET_PART', 'ATTACH_PART')
        AND (toUnixTimestamp(create_time) < ${onlyWriter ? 0 : now} ${byWriter})
      ORDER BY database, table LIMIT 1`);

  let behind = tables.find((table) => table.is_readonly) ?? (await lacking())[0];
  if (!behind) {
    await pMap(tables, (table) => readLog(seen, table), { concurrency: PARALLEL_QUERIES });
    [behind] = await lacking();
  }
  return behind && `${behind.database}.${behind.table}`;
}

/** Runs a statement that drops a replica, which fails for as long as that has a session. */
export async function dropInactive(server: Server, statement: Sql, replica: string): Promise<Outcome> {
  const error = await server.run(statement).catch(refusal);
  if (error?.code === codes.replicaActive) return sessionAlive(replica);
  if (error) throw error;
  return done;
}

export function sessionAlive(replica: string): Outcome {
  return waiting(`the ZooKeeper session of replica ${replica} has yet to end`);
}

/** Drops a replica from each Replicated database that lists it. */
export async function dropFromDatabases({ server, version }: Seen, replica: string): Promise<Outcome> {
  if (version < since.databaseReplicas) return done;
  const listed = await server.rows<{ cluster: string; shard: string }>(sql`
    SELECT cluster, database_shard_name AS shard FROM system.clusters
    WHERE database_replica_name = ${replica}
      AND cluster IN (SELECT name FROM system.databases WHERE engine = 'Replicated')`);
  for (const { cluster, shard } of listed) {
    const database = identifier(cluster);
    for (const statement of [
      sql`SYSTEM DROP REPLICA ${replica} FROM DATABASE ${database}`,
      sql`SYSTEM DROP DATABASE REPLICA ${`${shard}|${replica}`} FROM DATABASE ${database}`,
    ]) {
      const outcome = await dropInactive(server, statement, replica);
      if (outcome.state !== 'done') return outcome;
    }
  }
  return done;
}

export function removeByHand(why: string, paths: string[]): Outcome {
  const more = paths.length > 10 ? `, and ${paths.length - 10} more that are named next` : '';
  const remedy = `remove ${paths.slice(0, 10).join(', ')}${more} from ZooKeeper, with deleteall in zkCli.sh`;
  return stalled('StaleReplica', `${why}; ${remedy}`);
}
