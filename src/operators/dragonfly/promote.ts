import { type Group, messageOf, type Outcome, progressed, waiting } from '../../index.ts';
import { type Answering, answers, nextTerm, restartedSince } from './election.ts';
import { follows } from './info.ts';
import { fenced, nominated, serving } from './marks.ts';
import { type Server, sessionOf, type View } from './observe.ts';
import type { Settings } from './render.ts';
import { takeoverMs } from './session.ts';

/** How long a master may hold back writes while its successor catches up. */
export const HAND_OVER_S = 5;
/** The same for a master that is probably dead, where waiting prolongs the outage. */
const LAST_CALL_S = 1;

/** Takes every pod but one out of the Service. */
export async function fence(group: Group<Settings>, servers: Server[], spared?: Server): Promise<void> {
  const labelled = servers.filter(({ name, label }) => label === 'master' && name !== spared?.name);
  for (const { member } of labelled) await group.mark(member, fenced);
}

/** Neither write is still under way when this ends, even if the other has failed. */
async function fenceAndNominate(
  group: Group<Settings>,
  { servers }: View,
  heir: Answering<Server>,
  term: number,
): Promise<void> {
  const fencing = fence(group, servers, heir);
  // A master that will restart must be out of the Service as long before that as can be, for slow proxies.
  if (servers.some(({ label, info, member }) => label === 'master' && info && !member.terminating))
    await fencing;
  const { role, startedAt } = heir.info;
  const nominating = role === 'replica' && group.mark(heir.member, nominated({ term, startedAt }));
  for (const write of await Promise.allSettled([fencing, nominating]))
    if (write.status === 'rejected') throw write.reason;
}

/**
 * Each step leaves a state that the election can read after a crash. The nomination tells a promoted server
 * from one that restarted. The fence comes before the promotion, because a master that has handed over exits
 * and comes back without its data.
 */
async function crown(
  group: Group<Settings>,
  view: View,
  heir: Answering<Server>,
  term: number,
  promote: () => Promise<void>,
): Promise<void> {
  await fenceAndNominate(group, view, heir, term);
  if (heir.info.role === 'replica') await promote();
  const now = await (await sessionOf(group, heir.member)).info();
  if (now.role !== 'master' || restartedSince(heir.info, now)) {
    throw new Error(`${heir.name} restarted while it was being promoted`);
  }
  await group.mark(heir.member, serving(heir.member, 'master', { term, id: now.id }, heir.ip));
}

/** Promotes a server where there is no master to be reached. */
export async function failOver(
  group: Group<Settings>,
  view: View,
  heir: Answering<Server>,
  term: number,
): Promise<Outcome> {
  const session = await sessionOf(group, heir.member);
  await crown(group, view, heir, term, async () => {
    // If the old master can still hear this replica, it gives up its last writes and exits.
    if (heir.info.linked) await session.takeOver(LAST_CALL_S).catch(() => {});
    await session.stopFollowing();
  });
  return progressed(`Made ${heir.name} the master, with ${heir.info.keys} keys`);
}

/** The replicas that could take over from the master now, best first. */
export function heirsOf({ servers, verdict }: View): Answering<Server>[] {
  if (verdict.action !== 'keep') return [];
  return servers
    .filter(answers)
    .filter(({ info, member }) => follows(info, verdict.master.info) && member.ready && !member.terminating)
    .sort(
      (a, b) =>
        Number(a.departing) - Number(b.departing) || Number(a.member.outdated) - Number(b.member.outdated),
    );
}

/** Moves the lead from a live master to its replica, losing no write that the master acknowledged. */
export async function handOver(
  group: Group<Settings>,
  view: View,
  heir: Answering<Server>,
): Promise<Outcome> {
  const session = await sessionOf(group, heir.member);
  try {
    await crown(group, view, heir, nextTerm(view.servers), () => session.takeOver(HAND_OVER_S));
    return progressed(`Handed the lead over to ${heir.name}`);
  } catch (error) {
    await reinstate(group, view, heir);
    return waiting(`${heir.name} could not take over: ${messageOf(error)}`);
  }
}

/**
 * Deals with a hand-over that was cut off after the fence, if there is one. Its takeover may still be under
 * way, and ends with the master restarting without its data, so the master cannot simply rejoin the Service.
 */
export async function resumeHandOver(
  group: Group<Settings>,
  view: View,
  master: Server,
  term: number,
): Promise<Outcome | undefined> {
  const latest = nextTerm(view.servers) - 1;
  if (latest <= term) return undefined;
  const nominee = view.servers.find(
    ({ nomination, info, alive, refused }) =>
      nomination?.term === latest && (info ? !restartedSince(nomination, info) : alive && !refused),
  );
  if (!nominee) return undefined;
  // A replica runs one takeover at a time, so the end of this one is also the end of any earlier one.
  const heir = heirsOf(view).find(({ name }) => name === nominee.name);
  if (heir) return handOver(group, view, heir);
  return master.downForMs < takeoverMs(HAND_OVER_S)
    ? waiting(`${nominee.name} may be taking over from ${master.name}`)
    : undefined;
}

/** Puts the master back in the Service at once, if a hand-over that failed has left it leading. */
async function reinstate(group: Group<Settings>, { verdict }: View, heir: Server): Promise<void> {
  if (verdict.action !== 'keep') return;
  const { master, term } = verdict;
  const [own, heirs] = await Promise.all(
    [master, heir].map(async ({ member }) => (await sessionOf(group, member)).info()),
  );
  if (own?.id !== master.info.id || heirs?.role !== 'replica') return;
  await group.mark(master.member, serving(master.member, 'master', { term, id: own.id }, master.ip));
}
