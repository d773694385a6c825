import { done, type Member, type Outcome, progressed, stalled, waiting } from '../../../index.ts';
import { since } from '../version.ts';
import { type Definition, idOf, inDependencyOrder } from './definitions.ts';
import { type Donors, donorsFor } from './donors.ts';
import { policyFor, type Seen, type Shard, seen, type View } from './observe.ts';
import { replicatedTables, tableBehind } from './replication.ts';
import { create, schemaOf } from './schema.ts';
import { refusal } from './server.ts';
import { identifier, sql } from './sql.ts';
import { clearStaleReplica, type Failure } from './stale-replica.ts';

/** All that any donor has. Where they differ, the first is followed. */
async function wantedFrom({ servers, tables }: Donors): Promise<Definition[]> {
  if (tables === 'None') return [];
  const schemas = await Promise.all(servers.map(schemaOf));
  const all = [
    ...new Map(
      schemas.reverse().flatMap((schema) => schema.map((each) => [idOf(each), each] as const)),
    ).values(),
  ];
  return inDependencyOrder(
    all,
    tables === 'All' ? all : all.filter(({ engine }) => engine === 'Distributed'),
  );
}

function copyFailed(member: Member, definition: Definition, why: string): Outcome {
  const remedy = 'create it there by hand, mend or drop it on the other hosts, or set schemaPolicy';
  return stalled(
    'SchemaCopyFailed',
    `${idOf(definition)} cannot be created on ${member.name}: ${why}; ${remedy}`,
  );
}

async function copySchema(member: Member, shard: Shard, self: Seen, donors: Donors): Promise<Outcome> {
  const wanted = await wantedFrom(donors);
  if (wanted.length === 0) return done;
  const present = new Set((await schemaOf(self)).map(idOf));
  const missing = wanted.filter((definition) => !present.has(idOf(definition)));
  // A Replicated database fetches its own tables. Creating one there would create it on every host.
  const fetching = new Set(
    wanted.filter(({ engine }) => engine === 'Replicated').map(({ database }) => database),
  );
  const ours = missing.filter(({ kind, database }) => kind !== 'table' || !fetching.has(database));

  const hidden = ours.find(({ statement }) => statement.includes("'[HIDDEN]'"));
  if (hidden) return copyFailed(member, hidden, 'the other hosts hide its credentials');
  const failures: Failure[] = [];
  for (const definition of ours) {
    const error = await create(self, definition).catch(refusal);
    if (error) failures.push({ definition, error });
  }
  const created = ours.length - failures.length;
  if (created > 0) return progressed(`Created ${created} of the schema's objects on ${member.name}`);

  const [failure] = failures;
  if (failure) {
    const cleared = await clearStaleReplica(member, shard, self, donors, failures);
    return cleared ?? copyFailed(member, failure.definition, failure.error.message);
  }
  return missing[0] ? waiting(`${member.name} has yet to receive ${idOf(missing[0])}`) : done;
}

/**
 * A replica that was dropped, and comes back on its kept claim, has tables that ZooKeeper does not know.
 * The server refuses to restore a table that is read-only for any other reason.
 */
async function restoreTables({ server, version, readOnlyTables }: Seen): Promise<void> {
  if (readOnlyTables === 0 || version < since.restoreReplica) return;
  for (const { database, table, is_readonly } of await replicatedTables(server)) {
    if (is_readonly)
      await server.run(sql`SYSTEM RESTORE REPLICA ${identifier(database, table)}`).catch(refusal);
  }
}

/** Gives a member with new storage the schema, and waits until it has the rows. */
export async function join(member: Member, shard: Shard, view: View): Promise<Outcome> {
  const self = seen(member, view);
  if (!self) return waiting(`${member.name} does not answer yet: ${view.get(member.name)}`);
  const donors = await donorsFor(member, shard, view);
  if ('state' in donors) return donors;
  const copied = await copySchema(member, shard, self, donors);
  if (copied.state !== 'done') return copied;

  await restoreTables(self);
  const behind = policyFor(member, shard).wait.added && (await tableBehind(self));
  return behind ? waiting(`${member.name} is catching up on table ${behind}`) : done;
}
