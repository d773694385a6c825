import { done, isDeletable, type Member, type Outcome, waiting } from '../../../index.ts';
import { dataHomeOf } from '../objects/storage.ts';
import { since } from '../version.ts';
import { hasTables, type Seen, type Shard, seen, type View } from './observe.ts';
import { replicatedTables, tableBehind } from './replication.ts';
import { databasesOf, tablesOf } from './schema.ts';
import { identifier, sql } from './sql.ts';

/** Engines that keep rows on disk and have no parts. */
const PARTLESS = /^(?:Log|TinyLog|StripeLog|EmbeddedRocksDB)$/;

export function replicaName(member: Member, { settings }: Shard): string {
  return settings.departures[member.name]?.replica ?? member.pod?.spec.subdomain ?? '';
}

function dataHome({ name, pod }: Member): string | undefined {
  return pod && dataHomeOf(name, pod.spec);
}

/** Whether the shard goes on without this member's tables: it is removed, or its next pod has other storage. */
export function leavesItsData(member: Member, { settings }: Shard): boolean {
  const home = dataHome(member);
  return member.stopping === 'remove' || !home || home !== settings.hosts[member.name]?.dataHome;
}

function keepsItsDisk(member: Member): boolean {
  const claim = member.claims.find(({ metadata }) => metadata.name === dataHome(member));
  return dataHome(member) !== undefined && !(claim && isDeletable(claim));
}

export function heirsOf(member: Member, shard: Shard): Member[] {
  return shard.members.filter((other) => other.name !== member.name && !other.leaving);
}

export function answering(heirs: Member[], view: View): Seen[] {
  return heirs.filter(({ joined }) => joined).flatMap((heir) => seen(heir, view) ?? []);
}

/** The number of rows in the tables that none of `heirs` replicates. */
async function rowsOnlyOn(self: Seen, heirs: Seen[]): Promise<number> {
  const { server } = self;
  const theirs = await Promise.all(heirs.map((heir) => replicatedTables(heir.server)));
  const paths = new Set(theirs.flat().map((table) => table.zookeeper_path));
  const shared = (await replicatedTables(server)).filter((table) => paths.has(table.zookeeper_path));
  const key = ({ database, table }: { database: string; table: string }): string =>
    identifier(database, table).text;
  const safe = new Set(shared.map(key));
  const parts = await server.rows<{ database: string; table: string; total: string }>(sql`
    SELECT database, table, sum(rows) AS total FROM system.parts
    WHERE active AND database != 'system' GROUP BY database, table`);
  let rows = parts
    .filter((table) => !safe.has(key(table)))
    .reduce((sum, { total }) => sum + Number(total), 0);
  for (const { database, name } of (await tablesOf(self)).filter(({ engine }) => PARTLESS.test(engine))) {
    const query = sql`SELECT count() AS total FROM ${identifier(database, name)}`;
    rows += Number((await server.row<{ total: string }>(query)).total);
  }
  return rows;
}

/** Done if the member has no rows that the shard would lose with it, or the user has approved their loss. */
export async function rowsAccountedFor(member: Member, shard: Shard, view: View): Promise<Outcome> {
  const heirs = heirsOf(member, shard);
  const wholeShard = member.stopping === 'remove' && heirs.length === 0;
  const step = `${member.stopping}-${wholeShard ? shard.name : member.name}`;
  const action = `${member.stopping === 'remove' ? 'Removing' : 'Restarting'} ${wholeShard ? `shard ${shard.name}` : member.name}`;
  const self = seen(member, view);
  if (!self) {
    const hasDisk = member.claims.some(({ status }) => status?.phase === 'Bound');
    if (member.stopping !== 'remove' || !hasTables(member, shard) || !(hasDisk || member.running))
      return done;
    return shard.approval(
      step,
      `${action} may lose rows: ${member.name} does not answer, so they cannot be counted`,
    );
  }

  const servers = answering(heirs, view);
  if (heirs.length > 0 && servers.length === 0 && hasTables(member, shard)) {
    return waiting(`${member.name} stays until another replica of its shard has joined and answers`);
  }
  const rows = await rowsOnlyOn(self, servers);
  if (rows === 0) return done;
  const fate = keepsItsDisk(member) ? 'they stay on a disk that is kept' : 'they are deleted';
  const count = `${rows.toLocaleString('en')} ${rows === 1 ? 'row' : 'rows'}`;
  return shard.approval(step, `${action} takes away ${count} that no other host has, and ${fate}`);
}

/** Dropping a table removes its replica from ZooKeeper, which no other host of a removed shard can do later. */
async function dropReplicatedTables(self: Seen): Promise<void> {
  const { server, version } = self;
  const anySize: Record<string, number> =
    version >= since.dropSizeSetting ? { max_table_size_to_drop: 0 } : {};
  const now = version >= since.tableUuids ? sql`SYNC` : sql``;
  // The database goes first and whole: dropping one table of a Replicated database drops it on every shard.
  for (const { name, engine } of await databasesOf(self)) {
    if (engine === 'Replicated') await server.run(sql`DROP DATABASE ${identifier(name)} ${now}`, anySize);
  }
  for (const { database, table } of await replicatedTables(server)) {
    await server.run(sql`DROP TABLE IF EXISTS ${identifier(database, table)} ${now}`, anySize);
  }
}

/** Done once what can outlive the member is on other hosts. */
export async function passOnRows(member: Member, shard: Shard, view: View, self: Seen): Promise<Outcome> {
  if (self.version >= since.flushDistributed) {
    for (const { database, name } of (await tablesOf(self)).filter(
      ({ engine }) => engine === 'Distributed',
    )) {
      await self.server.run(sql`SYSTEM FLUSH DISTRIBUTED ${identifier(database, name)}`);
    }
  }
  const heirs = heirsOf(member, shard);
  for (const heir of answering(heirs, view)) {
    const behind = await tableBehind(heir, replicaName(member, shard));
    if (behind) return waiting(`${heir.server.name} is fetching table ${behind} before ${member.name} stops`);
  }
  // Rows on a kept disk need their place in ZooKeeper, should the shard come back.
  const lastOfShard = member.stopping === 'remove' && heirs.length === 0;
  if (lastOfShard && (!keepsItsDisk(member) || (await rowsOnlyOn(self, [])) === 0))
    await dropReplicatedTables(self);
  return done;
}
