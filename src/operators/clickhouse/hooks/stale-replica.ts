import { type Member, type Outcome, progressed } from '../../../index.ts';
import { since } from '../version.ts';
import type { Definition } from './definitions.ts';
import type { Donors } from './donors.ts';
import { policyFor, type Seen, type Shard } from './observe.ts';
import { dropFromDatabases, dropInactive, removeByHand, replicatedTables } from './replication.ts';
import { codes, type ServerError } from './server.ts';
import { identifier, sql } from './sql.ts';

export interface Failure {
  definition: Definition;
  error: ServerError;
}

const TAKEN = /Replica (\/.*)\/replicas\/([^/]+) already exists/;

async function dropFromTable(self: Seen, donors: Donors, path: string, replica: string): Promise<Outcome> {
  for (const { server, version } of donors.sameShard ? donors.servers : []) {
    const shared = (await replicatedTables(server)).find((table) => table.zookeeper_path === path);
    if (!shared || version < since.dropReplica) continue;
    const table = identifier(shared.database, shared.table);
    return dropInactive(server, sql`SYSTEM DROP REPLICA ${replica} FROM TABLE ${table}`, replica);
  }
  return dropInactive(self.server, sql`SYSTEM DROP REPLICA ${replica} FROM ZKPATH ${path}`, replica);
}

/**
 * Clears what ZooKeeper still holds of a member's lost disk, if that is why tables could not be created.
 * Only the member's own replica is ever dropped: a definition may spell out another's name.
 */
export async function clearStaleReplica(
  member: Member,
  shard: Shard,
  self: Seen,
  donors: Donors,
  failures: Failure[],
): Promise<Outcome | undefined> {
  const taken = failures.filter(({ error }) => error.code === codes.replicaExists);
  if (taken.length === 0) return undefined;
  const { replica } = await self.server.row<{ replica: string }>(
    sql`SELECT any(substitution) AS replica FROM system.macros WHERE macro = 'replica'`,
  );
  const paths = taken.flatMap(({ error }) => {
    const [, path, name] = TAKEN.exec(error.message) ?? [];
    return path && name === replica ? [path] : [];
  });
  const [donor] = donors.servers;
  const databases = taken.some(({ definition }) => definition.kind === 'database');
  if (!donor || (paths.length === 0 && !(databases && donor.version >= since.databaseReplicas)))
    return undefined;

  const lost = `${member.name} lost its disk, and ZooKeeper still lists it`;
  const allowed = policyFor(member, shard).drop.lost;
  if (!allowed || self.version < since.dropReplica) {
    if (paths.length === 0) return undefined;
    const why = allowed ? 'this release cannot drop a replica' : 'drop.replicas.onLostVolume is off';
    return removeByHand(
      `${lost}, but ${why}`,
      paths.map((path) => `${path}/replicas/${replica}`),
    );
  }
  if (!donors.sameShard) {
    const risk = `${lost}. No other replica has its rows, so going on leaves the shard empty`;
    const approval = shard.approval(`rebuild-${member.name}`, risk);
    if (approval.state !== 'done') return approval;
  }

  const steps = paths.map((path) => () => dropFromTable(self, donors, path, replica));
  for (const step of databases ? [() => dropFromDatabases(donor, replica), ...steps] : steps) {
    const outcome = await step();
    if (outcome.state !== 'done') return outcome;
  }
  return progressed(`Dropped replica ${replica} of the lost disk from ZooKeeper`);
}
