import { actions } from '../annotations.ts';
import type { GroupState, Standing } from '../plan/group.ts';
import type { EngineStatus } from '../status/format.ts';
import type { Pass } from './pass.ts';

/** The request in the switchover annotation, unless it has been dealt with. */
export function pendingSwitchover({ resource }: Pass): { request: string; to?: string } | undefined {
  const request = resource.metadata.annotations?.[actions.switchover];
  if (request === undefined || request === (resource.status as EngineStatus | undefined)?.handled?.switchover)
    return undefined;
  return { request, to: request.split('/')[1] };
}

/**
 * By group, the leaders that have yet to step down; undefined once none has. Who led when the request came is
 * recorded first, so that a crash after the hand-over does not cause a second one.
 */
export async function leadersToMove(
  pass: Pass,
  members: Standing[],
): Promise<Map<string, GroupState['switchover']> | undefined> {
  const { store } = pass;
  const pending = pendingSwitchover(pass);
  if (!store.record) return undefined;
  if (!pending) {
    store.record = { ...store.record, switchover: undefined };
    return undefined;
  }

  const { request, to } = pending;
  const successor = members.find(({ seat }) => seat.name === to && !seat.leaving);
  if (to && !successor) {
    pass.announce('Warning', 'SwitchoverRefused', `no switchover: ${to} is not a member`);
    return undefined;
  }
  const hasPeer = ({ seat }: Standing): boolean =>
    members.some(({ seat: other }) => other !== seat && other.group === seat.group && !other.leaving);
  const leaders = members.filter(
    (member) =>
      member.leads &&
      hasPeer(member) &&
      (!successor || (member !== successor && member.seat.group === successor.seat.group)),
  );
  if (store.record.switchover?.request !== request) {
    const from = Object.fromEntries(leaders.map(({ seat }) => [seat.group, seat.name]));
    store.record = { ...store.record, switchover: { request, from } };
    await store.save();
  }

  const from = store.record.switchover?.from ?? {};
  const due = leaders.filter(({ seat }) => from[seat.group] === seat.name);
  for (const { seat } of due) {
    pass.findings.push({
      state: 'waiting',
      message: `${seat.name} is to hand over to ${to ?? 'a healthy peer'}`,
      poll: true,
    });
  }
  return due.length > 0 ? new Map(due.map(({ seat }) => [seat.group, { from: seat.name, to }])) : undefined;
}
