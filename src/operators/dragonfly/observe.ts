import { type Claim, type Group, type Health, hasCondition, type Member } from '../../index.ts';
import { type Candidate, elect, type Verdict } from './election.ts';
import { follows } from './info.ts';
import { marksOf } from './marks.ts';
import { CONTAINER } from './names.ts';
import type { Settings } from './render.ts';
import { HangUp, Session } from './session.ts';
import { hasServed } from './status.ts';

export type Server = Candidate & { member: Member };

export interface View {
  servers: Server[];
  verdict: Verdict<Server>;
}

export function sessionOf(group: Group<Settings>, member: Member): Promise<Session> {
  group.signal.throwIfAborted();
  return group.connection(member, (lost) => Session.open(String(member.ip), lost));
}

/** A claim that was made for a resource which never had a master has nothing on it. */
function mayHoldSnapshot(claim: Claim, { resource, settings }: Group<Settings>): boolean {
  const older = String(claim.metadata.creationTimestamp) < String(resource.metadata.creationTimestamp);
  return settings.store !== undefined && claim.status?.phase === 'Bound' && (older || hasServed(resource));
}

async function ask(
  group: Group<Settings>,
  member: Member,
  first = true,
): Promise<Pick<Candidate, 'info' | 'refused' | 'idleForMs'>> {
  if (!member.ip || !member.running) return { refused: false, idleForMs: 0 };
  try {
    const session = await sessionOf(group, member);
    return { info: await session.info(), refused: false, idleForMs: session.idleForMs };
  } catch (error) {
    // A fault of the operator's own says nothing about the server.
    if (error instanceof TypeError || group.signal.aborted) throw error;
    // A connection that ends under the question does not tell whether the server is gone. A new one does.
    if (first && error instanceof HangUp) return ask(group, member, false);
    return { refused: (error as NodeJS.ErrnoException).code === 'ECONNREFUSED', idleForMs: 0 };
  }
}

async function serverOf(group: Group<Settings>, member: Member): Promise<Server> {
  const { name, ip, pod, downForMs } = member;
  return {
    member,
    name,
    ip,
    downForMs,
    alive: !!pod?.status?.containerStatuses?.find((container) => container.name === CONTAINER)?.state
      ?.running,
    ready: hasCondition(pod, 'Ready'),
    departing: member.terminating || member.leaving,
    stored: !member.leaving && member.claims.some((claim) => mayHoldSnapshot(claim, group)),
    ledLast: name === group.resource.status?.master,
    ...marksOf(member),
    ...(await ask(group, member)),
  };
}

export async function observe(group: Group<Settings>): Promise<View> {
  const servers = await Promise.all(group.members.map((member) => serverOf(group, member)));
  return { servers, verdict: elect(servers) };
}

export function health({ name }: Member, { servers, verdict }: View): Health {
  const { info, label } = servers.find((server) => server.name === name) ?? {};
  if (verdict.action === 'spare' && verdict.silent.name === name) {
    return { healthy: false, role: 'master', leads: true, reason: 'it does not answer the operator' };
  }
  if (!info) return { healthy: false, reason: 'it does not answer' };
  if (verdict.action === 'keep' && verdict.master.name === name) {
    return { healthy: label === 'master', role: 'master', leads: true };
  }
  const role = info.role === 'replica' ? 'replica' : undefined;
  if (info.loading) return { healthy: false, role, reason: 'it is loading data' };
  if (verdict.action !== 'keep') return { healthy: false, role, reason: 'it has no master' };
  return follows(info, verdict.master.info)
    ? { healthy: true, role }
    : { healthy: false, role, reason: `it is not in sync with ${verdict.master.name}` };
}
