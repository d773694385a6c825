import { flagValue, type Group } from '../../index.ts';
import type { Answering } from './election.ts';
import { follows } from './info.ts';
import { serving } from './marks.ts';
import { dragonflyIn } from './names.ts';
import { type Server, sessionOf } from './observe.ts';
import { HAND_OVER_S } from './promote.ts';
import type { Settings } from './render.ts';

/** Turns saving on or off for a server's role. On means as its own command line has it. */
export async function setSaving(
  group: Group<Settings>,
  { member, info }: Server,
  role: 'master' | 'replica',
): Promise<void> {
  const saving = role === 'master' ? { onSchedule: true, atShutdown: true } : group.settings.replicaSaving;
  const args = dragonflyIn(member.pod?.spec)?.args;
  if (!saving || info?.loading || flagValue(args, 'dir') === undefined) return;
  const session = await sessionOf(group, member);
  const cron = flagValue(args, 'snapshot_cron');
  if (cron) await session.toggle('snapshot_cron', saving.onSchedule ? cron : '');
  const file = flagValue(args, 'dbfilename') ?? 'dump-{timestamp}';
  await session.toggle('dbfilename', saving.atShutdown ? file : '');
}

/**
 * Takes one step towards making a server a replica of the master, and resolves to whether it redirected it.
 * A replica that has the right master mends a broken link by itself.
 */
export async function attach(
  group: Group<Settings>,
  server: Answering<Server>,
  master: Answering<Server>,
  term: number,
): Promise<boolean> {
  const { info, member } = server;
  const session = await sessionOf(group, member);
  // A master that has handed over waits for its other replicas and then exits, even if it leads again by then.
  if (info.role === 'master' && info.id === server.reign?.id && server.downForMs < HAND_OVER_S * 1000) {
    await session.closeClients();
    throw new Error('it has just lost the lead, and may be about to exit');
  }
  const synced = follows(info, master.info);
  // Clients that came back through a proxy that was slow to drop this pod would stay for good.
  if (synced && server.label !== 'replica') await session.closeClients();
  await group.mark(
    member,
    serving(member, synced ? 'replica' : null, { term, id: master.info.id }, master.ip),
  );

  const attached = info.role === 'replica' && info.id === master.info.id && info.masterHost === master.ip;
  const readsSnapshot = info.role === 'master' && info.loading;
  if (attached || readsSnapshot) return false;
  // The replica drops its data for whatever answers at that address, so be sure that it is still the master.
  const { id } = await (await sessionOf(group, master.member)).info();
  if (id !== master.info.id) throw new Error(`${master.name} has restarted`);
  await session.follow(master.ip);
  if (info.role === 'master') await session.closeClients();
  return true;
}
