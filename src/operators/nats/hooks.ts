import type { Group, Health, Hooks, Member, Outcome } from '../../index.ts';
import { done, stalled, waiting } from '../../index.ts';
import { changesMembership, MEMBERSHIP_FLAG, nodeId } from './flags.ts';
import { changeMembership, membershipSubject, type Reply } from './membership.ts';
import { observeServers, type Server, type View } from './monitor.ts';
import type { Settings } from './render.ts';

/** Longer than an election, so that only a server which the leader ignores is added again. */
const ESTRANGED_AFTER_MS = 10_000;

export const hooks: Hooks<Settings, View> = {
  observe: ({ members, signal }) => observeServers(members, signal),
  health,

  async steer(group, view) {
    const leaders = group.members.filter(({ name }) => view.get(name)?.role === 'Leader');
    if (leaders.length > 1) {
      return stalled(
        'TwoRaftGroups',
        `${leaders.map(({ name }) => name).join(' and ')} each lead a Raft group. Decide which has the ` +
          "messages to keep, then delete the stores and pods of the other's members, which will join it.",
      );
    }
    for (const member of group.members) {
      const estranged = view.has(member.name) && member.downForMs > ESTRANGED_AFTER_MS;
      if (estranged && !member.leaving && !member.terminating) await admit(member, group, view);
    }
    return done;
  },

  async join(member, group, view) {
    const reply = await admit(member, group, view);
    if (reply?.result === 'failed')
      return waiting(`waiting for the leader to add ${member.name}: ${reply.cause}`);
    const { healthy, reason } = health(member, view, group);
    return healthy ? done : waiting(`${member.name}: ${reason}`);
  },

  async drain(member, group, view) {
    return member.stopping === 'remove' && group.settings.founded ? dismiss(member, group, view) : done;
  },
};

function health({ name }: Member, view: View, { members }: Group<Settings>): Health {
  const server = view.get(name);
  if (!server) return { healthy: false, reason: 'its server does not answer' };
  switch (server.state) {
    case 'STANDALONE':
      return judge('standalone', !server.cluster_id && 'it is starting');
    case 'FT_ACTIVE':
      return { healthy: true, role: 'active', leads: true };
    case 'FT_STANDBY': {
      const served = [...view.values()].some(({ state }) => state === 'FT_ACTIVE');
      return judge('standby', !served && 'no server has taken the lock on the store');
    }
    case 'CLUSTERED':
      if (server.role === 'Leader') return { healthy: true, role: 'leader', leads: true };
      return judge(server.role?.toLowerCase(), followerProblem(server, view, members.length));
    default:
      return { healthy: false, reason: `its server is in state ${server.state}` };
  }
}

function judge(role: string | undefined, problem: string | false): Health {
  return problem ? { healthy: false, role, reason: problem } : { healthy: true, role };
}

function followerProblem({ role, behind }: Server, view: View, voters: number): string | false {
  const led = role ? [...view.values()].some((other) => other.role === 'Leader') : view.size > voters / 2;
  if (!led) return 'the Raft group has no leader, and needs most of its members to elect one';
  if (role && role !== 'Follower') return 'it does not hear from the leader';
  return behind && 'it is catching up with the leader';
}

function leaderOf({ members }: Group<Settings>, view: View): Member | undefined {
  return members.find(({ name }) => view.get(name)?.role === 'Leader');
}

/**
 * A server with an empty store asks to join by itself. One that comes back on the store it had when it was
 * removed does not, and nothing that a server reports tells the two apart.
 */
async function admit(member: Member, group: Group<Settings>, view: View): Promise<Reply | undefined> {
  const { settings, resource } = group;
  const leader = leaderOf(group, view);
  const answers = view.get(member.name)?.state === 'CLUSTERED';
  if (!settings.founded || !answers || leader?.name === member.name || !changesMembership(leader?.pod)) {
    return undefined;
  }
  return changeMembership(settings.brokers, membershipSubject(resource.metadata.name, 'add'), member.name);
}

async function dismiss(member: Member, group: Group<Settings>, view: View): Promise<Outcome> {
  const { name } = member;
  const leader = leaderOf(group, view);
  const others = group.members.filter((other) => other.name !== name);
  const healthy = others.filter((other) => !other.terminating && health(other, view, group).healthy);
  if (healthy.length <= others.length / 2) {
    return waiting(
      `waiting for most of the other members to be healthy, so that the group keeps its quorum without ${name}`,
    );
  }
  if (!changesMembership(leader?.pod)) {
    if (!member.joined && !member.running) return done;
    return stalled(
      'PeerRemovalUnsupported',
      `The leader cannot remove ${name} from the Raft group, as it runs without ${MEMBERSHIP_FLAG}. ` +
        'Restore spec.size, roll out version 0.19.0 or later, and then shrink.',
    );
  }
  const subject = membershipSubject(group.resource.metadata.name, 'remove');
  const reply = await changeMembership(group.settings.brokers, subject, name);
  if (reply.result === 'done') return done;
  if (reply.result === 'failed') return waiting(`waiting for the leader to remove ${name}: ${reply.cause}`);
  return group.approval(
    `delete ${name}`,
    `The operator cannot reach NATS to remove ${name} from the Raft group: ${reply.cause}. Remove it with ` +
      `\`nats request ${subject} '${nodeId(name)}'\` before you approve, or it still counts towards the quorum.`,
  );
}
