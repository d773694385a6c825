import pMap from 'p-map';
import { done, type Member, type Outcome, progressed, waiting } from '../../../index.ts';
import { DRAINING, DRAINING_SINCE, label, READY } from '../labels.ts';
import { OPERATOR_USER } from '../settings.ts';
import { configured, gravest } from './configuration.ts';
import { ask, clusterOf, policyFor, type Seen, type Shard, seen, type View } from './observe.ts';
import { PARALLEL_QUERIES } from './replication.ts';
import { leavesItsData, passOnRows, rowsAccountedFor } from './rows.ts';
import { sql } from './sql.ts';
import { draining, NOT_DRAINING, serving } from './steer.ts';

/** How long clients may keep a drained host busy. */
const LONGEST_WAIT_MS = 300_000;
/** The time for a Service to stop sending clients, and for which a host must have had no insert. */
const SETTLE_MS = 1000;

/** Keeps to the number of shards that may restart at once: first those under way, then by name. */
function turn(member: Member, shard: Shard): Outcome {
  const limit = policyFor(member, shard).parallelShards;
  if (!limit) return done;
  const shardOf = (each: Member): string => each.labels[label('shard')] ?? '';
  const hosts = shard.everyone.filter((each) => clusterOf(each) === clusterOf(member) && !each.leaving);
  const down = hosts.filter((each) => each.terminating || !each.ready || !serving(each));
  const due = hosts.filter((each) => each.outdated);
  const queue = [...new Set([...down.map(shardOf).sort(), ...due.map(shardOf).sort()])];
  return queue.indexOf(shardOf(member)) < limit
    ? done
    : waiting(`${member.name} waits for other shards to restart`);
}

/** The hosts must have the list in which this one is withdrawn, or for a restart, its shard's hosts must. */
async function announced(member: Member, shard: Shard, view: View, elapsedMs: number): Promise<Outcome> {
  const { wait, excludeSeconds = Number.POSITIVE_INFINITY } = policyFor(member, shard);
  const peers = wait.exclude && elapsedMs < excludeSeconds * 1000 ? shard.members : [member];
  const hosts = member.stopping === 'remove' ? shard.everyone : peers;
  const check = async (host: Member): Promise<Outcome> => {
    const answer = view.get(host.name) ?? (await ask(host, shard));
    return typeof answer === 'string' ? done : configured(host, answer, shard);
  };
  return gravest(await pMap(hosts, check, { concurrency: PARALLEL_QUERIES }));
}

/** Short queries never end on a busy host whose clients keep their connections, so only longer ones count. */
async function queriesFinished({ server }: Seen): Promise<Outcome> {
  const { running } = await server.row<{ running: string }>(sql`
    SELECT count() AS running FROM system.processes WHERE user != ${OPERATOR_USER} AND elapsed >= 1`);
  return Number(running) > 0 ? waiting(`${server.name} is finishing its queries`) : done;
}

/** Rows that a kept connection inserts after the last sync would be on this host alone. */
async function insertsStopped({ server }: Seen): Promise<Outcome> {
  const { inserts } = await server.row<{ inserts: string }>(
    sql`SELECT sum(value) AS inserts FROM system.events WHERE event = 'InsertQuery'`,
  );
  const count = Number(inserts);
  if (server.notes.inserts?.count !== count) server.notes.inserts = { count, since: Date.now() };
  if (Date.now() - server.notes.inserts.since >= SETTLE_MS) return done;
  return waiting(`${server.name} stops once no client inserts into it; close the connections to it`);
}

async function withdraw(member: Member, shard: Shard): Promise<Outcome> {
  const annotations = { [DRAINING]: member.stopping ?? null, [DRAINING_SINCE]: new Date().toISOString() };
  await shard.mark(member, { labels: { [READY]: 'no' }, annotations });
  return progressed(`Took ${member.name} out of the Services`);
}

/** Takes a host out of the Services and the clusters, lets its queries end, and sees that no row goes with it. */
export async function drain(member: Member, shard: Shard, view: View): Promise<Outcome> {
  const leavesData = leavesItsData(member, shard);
  const accounted = leavesData ? await rowsAccountedFor(member, shard, view) : done;
  if (accounted.state !== 'done') {
    if (draining(member)) await shard.mark(member, { annotations: NOT_DRAINING });
    return accounted;
  }
  const self = seen(member, view);
  if (!self) return done;
  if (draining(member) !== member.stopping) {
    // A configuration that the server refuses would keep its successor from starting.
    const start =
      member.stopping === 'remove'
        ? done
        : gravest([turn(member, shard), await configured(member, self, shard)]);
    return start.state === 'done' ? withdraw(member, shard) : start;
  }

  const elapsedMs = Date.now() - Date.parse(member.pod?.metadata.annotations?.[DRAINING_SINCE] ?? '');
  const patient = elapsedMs < LONGEST_WAIT_MS;
  const outcome = gravest([
    await announced(member, shard, view, elapsedMs),
    elapsedMs < SETTLE_MS ? waiting(`${member.name} is leaving the Services`) : done,
    patient && policyFor(member, shard).wait.queries ? await queriesFinished(self) : done,
    patient && leavesData ? await insertsStopped(self) : done,
  ]);
  return outcome.state === 'done' && leavesData ? passOnRows(member, shard, view, self) : outcome;
}
