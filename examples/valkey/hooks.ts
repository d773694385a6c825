import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from '@redis/client';
import { done, type Group, type Hooks, type Member, progressed, waiting } from 'keelson';
import { ROLE } from './operator.ts';

/** By member: the fields of INFO REPLICATION. A member that does not answer is absent. */
type View = Record<string, Record<string, string> | undefined>;

const PATIENCE_MS = 5000;

async function send(group: Group<unknown>, member: Member, ...command: string[]): Promise<string> {
  const { client } = await group.connection(member, async (lost) => {
    const socket = { host: member.ip, port: 6379, connectTimeout: 2000, reconnectStrategy: false } as const;
    const client = createClient({ socket, RESP: 2, disableClientInfo: true }).on('error', lost);
    return { client: await client.connect(), close: () => client.isOpen && client.destroy() };
  });
  const late = sleep(2000).then(() => Promise.reject(new Error(`${member.name} does not answer`)));
  return String(await Promise.race([client.sendCommand(command), late]));
}

/** A master that is back after a partition has lost its label to its successor. */
function masterOf({ members }: Group<unknown>, view: View): Member | undefined {
  const masters = members.filter(({ name }) => view[name]?.role === 'master');
  return masters.find(({ labels }) => labels[ROLE] === 'master') ?? masters[0];
}

export const hooks: Hooks<unknown, View> = {
  async observe(group) {
    const ask = async (member: Member) => {
      const info = await send(group, member, 'INFO', 'REPLICATION').catch(() => undefined);
      return [member.name, info && Object.fromEntries(info.split('\r\n').map((line) => line.split(/:(.*)/)))];
    };
    return Object.fromEntries(await Promise.all(group.members.filter(({ running }) => running).map(ask)));
  },

  health(member, view, group) {
    const [info, master] = [view[member.name], masterOf(group, view)];
    if (member.name === master?.name) return { healthy: true, role: 'master', leads: true };
    const healthy = info?.master_link_status === 'up' && info.master_host === master?.ip;
    return { healthy, role: 'replica', reason: healthy ? undefined : 'is not in sync with the master' };
  },

  async steer(group, view) {
    const answering = group.members.filter(({ name }) => view[name]);
    const switching = answering.find(({ name }) => view[name]?.master_failover_state !== 'no-failover');
    if (switching) return waiting(`${switching.name} is handing over`);
    const master = masterOf(group, view);
    const silent = group.members.find((m) => m.running && !view[m.name] && m.downForMs < PATIENCE_MS);
    if (!master && silent) return waiting(`${silent.name} does not answer, and may have the newest data`);

    // The Service selects the label, so the old master loses it before the new one gets it.
    const others = group.members.filter((member) => member.pod && member !== master);
    for (const member of others) await group.mark(member, { labels: { [ROLE]: 'replica' } });
    if (!master?.ip) {
      const offset = ({ name }: Member) => Number(view[name]?.master_repl_offset);
      const [best] = answering.toSorted((a, b) => offset(b) - offset(a));
      if (!best) return waiting('no server answers');
      await send(group, best, 'REPLICAOF', 'NO', 'ONE');
      return progressed(`promoted ${best.name}`);
    }
    await group.mark(master, { labels: { [ROLE]: 'master' } });
    const stray = others.find(({ name }) => view[name] && view[name].master_host !== master.ip);
    if (!stray) return done;
    await send(group, stray, 'REPLICAOF', master.ip, '6379');
    return progressed(`attached ${stray.name} to ${master.name}`);
  },

  async handOver(leader, [successor], group) {
    if (!successor?.ip) return waiting('no replica can take over');
    // FAILOVER holds writes until the successor has them all.
    await send(group, leader, 'FAILOVER', 'TO', successor.ip, '6379', 'TIMEOUT', '5000');
    return progressed(`asked ${leader.name} to hand over to ${successor.name}`);
  },
};
