import { done, type Member, type Outcome, waiting } from '../../../index.ts';
import { DRAINING, DRAINING_SINCE, READY } from '../labels.ts';
import { configured, gravest } from './configuration.ts';
import { hasTables, health, policyFor, type Seen, type Shard, seen, type View } from './observe.ts';
import { sql } from './sql.ts';

export const NOT_DRAINING = { [DRAINING]: null, [DRAINING_SINCE]: null };

export function serving(member: Member): boolean {
  return member.pod?.metadata.labels?.[READY] === 'yes';
}

export function draining(member: Member): string | undefined {
  return member.pod?.metadata.annotations?.[DRAINING];
}

/** A host that serves goes on doing so, or an outage of ZooKeeper would take every host from the readers. */
function shouldServe(member: Member, shard: Shard, view: View, current: boolean): boolean {
  if (!hasTables(member, shard)) return false;
  if (serving(member)) return true;
  const { wait } = policyFor(member, shard);
  if (!seen(member, view) || (wait.include && !current)) return false;
  const covered = shard.members.some((other) => other.ready && serving(other));
  return !wait.restarted || !covered || health(member, view, shard).healthy;
}

/** A server keeps the addresses of the other hosts, which change with their pods, as users.d does. */
async function forgetAddresses({ server }: Seen, { settings }: Shard): Promise<void> {
  if (server.notes.addresses === settings.digests.users) return;
  await server.run(sql`SYSTEM DROP DNS CACHE`);
  server.notes.addresses = settings.digests.users;
}

async function steerMember(member: Member, shard: Shard, view: View): Promise<Outcome> {
  if (!member.pod || member.terminating || (member.stopping && draining(member))) return done;
  const answer = seen(member, view);
  // A pod from an adopted template starts with the label on, tables or not.
  if (!hasTables(member, shard)) await shard.mark(member, { labels: { [READY]: 'no' } });
  const outcome = answer ? await configured(member, answer, shard) : done;
  const serves = shouldServe(member, shard, view, outcome.state !== 'waiting');
  await shard.mark(member, { labels: { [READY]: serves ? 'yes' : 'no' }, annotations: NOT_DRAINING });

  if (answer) await forgetAddresses(answer, shard);
  // Such a server may well serve its clients, so it must not be taken for broken and replaced.
  else if (member.ready)
    return waiting(`${member.name} does not answer the operator: ${view.get(member.name)}`);
  return outcome;
}

/** Puts in the Services the hosts that have their tables, and waits until all have the current configuration. */
export async function steer(shard: Shard, view: View): Promise<Outcome> {
  const outcome = gravest(await Promise.all(shard.members.map((member) => steerMember(member, shard, view))));
  // A drain changes the configuration itself, and does its own waiting.
  const underWay = shard.members.some((member) => member.stopping && draining(member));
  return underWay && outcome.state === 'waiting' ? done : outcome;
}
