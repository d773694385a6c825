import { keyOf } from '../../kube/object.ts';
import type { Context, Group, Hooks } from '../hooks.ts';
import type { Seat } from '../plan/census.ts';
import { type Standing, standingOf } from '../plan/group.ts';
import { Connections } from './connections.ts';
import { within } from './deadline.ts';
import { mark } from './mark.ts';
import type { Memory } from './memory.ts';
import type { Pass, Runtime } from './pass.ts';

type AnyHooks = Hooks<unknown, unknown>;

/** One group as it was observed. */
export interface Sighting {
  group: Omit<Group<unknown>, 'members'> & { members: Seat[] };
  members: Standing[];
  /** Absent if there was nobody to ask, or asking failed. */
  seen?: { view: unknown };
}

const DEFAULT_POLL_MS = 10_000;

/** Lives apart from the pass, so that a probe that keeps a group does not keep the pass. */
function groupOf(
  runtime: Runtime,
  connections: Connections,
  base: Context<unknown> & Pick<Sighting['group'], 'name' | 'members' | 'everyone' | 'requestedLeader'>,
): Sighting['group'] {
  return {
    ...base,
    mark: (member, marks) => mark(runtime, keyOf(base.resource.metadata), member, marks),
    connection: (member, open) => connections.get(member, open),
  };
}

function connectionsOf({ runtime, key, memory }: Pass): Connections {
  memory.connections ??= new Connections(runtime.wake.bind(runtime, key));
  return memory.connections;
}

function judge(hooks: AnyHooks, group: Sighting['group'], view: unknown): Standing[] {
  return group.members.map((seat) => standingOf(seat, hooks.health(seat, view, group)));
}

async function sight(pass: Pass, hooks: AnyHooks | undefined, group: Sighting['group']): Promise<Sighting> {
  const assume = (healthy: boolean): Standing[] => group.members.map((seat) => standingOf(seat, { healthy }));
  if (!hooks) return { group, members: assume(true), seen: { view: undefined } };
  if (!group.members.some(({ pod, leaving }) => pod || leaving)) return { group, members: assume(false) };
  const result = await pass.attempt(`observe ${group.name || 'the servers'}`, async (signal) => {
    const view = await hooks.observe({ ...group, signal });
    return { group, members: judge(hooks, group, view), seen: { view } };
  });
  return result?.value ?? { group, members: assume(false) };
}

function noteDowntime({ memory }: Pass, members: Standing[], now: number): void {
  const down = members.flatMap(({ seat, healthy }) => (healthy ? [] : (seat.pod?.metadata.uid ?? [])));
  memory.downSince =
    down.length > 0 ? new Map(down.map((uid) => [uid, memory.downSince?.get(uid) ?? now])) : undefined;
  for (const { seat, healthy } of members) if (healthy) seat.downForMs = 0;
}

function noteLeaders({ memory, runtime }: Pass, sightings: Sighting[], now: number): void {
  const leaders: NonNullable<Memory['leaders']> = new Map();
  for (const { group, members } of sightings) {
    const before = memory.leaders?.get(group.name);
    const leader = members.find(({ leads, healthy }) => leads && healthy);
    if (leader && before?.lostAt && leader.seat.name !== before.name) {
      runtime.emit({ type: 'failover', operator: runtime.operator, tookMs: now - before.lostAt });
    }
    if (leader) leaders.set(group.name, { name: leader.seat.pod?.metadata.name ?? leader.seat.name });
    else if (before) leaders.set(group.name, { name: before.name, lostAt: before.lostAt ?? now });
  }
  memory.leaders = leaders.size > 0 ? leaders : undefined;
}

/** Asks each group's servers how they are. */
export async function observeGroups(
  pass: Pass,
  hooks: AnyHooks | undefined,
  seats: Seat[],
  base: { settings: unknown; requestedLeader?: string },
): Promise<Sighting[]> {
  const now = Date.now();
  const connections = connectionsOf(pass);
  connections.retain(seats);
  for (const seat of seats) {
    seat.downForMs = now - (pass.memory.downSince?.get(seat.pod?.metadata.uid ?? '') ?? now);
  }
  const byName = Map.groupBy(seats, ({ group }) => group);
  const context = { ...pass.context(base.settings), requestedLeader: base.requestedLeader, everyone: seats };
  const groups = [...byName].map(([name, members]) =>
    groupOf(pass.runtime, connections, { ...context, name, members }),
  );
  const sightings = await Promise.all(groups.map((group) => sight(pass, hooks, group)));
  noteDowntime(
    pass,
    sightings.flatMap(({ members }) => members),
    now,
  );
  noteLeaders(pass, sightings, Date.now());
  return sightings;
}

function signature(members: Standing[]): string {
  return JSON.stringify(members.map(({ seat: _seat, ...health }) => health));
}

/**
 * Keeps asking the servers between passes, and wakes the resource when their answer changes. It renders and
 * plans nothing, which is what makes a fleet at rest cheap.
 */
export function keepProbing({ runtime, key, memory }: Pass, hooks: AnyHooks, sightings: Sighting[]): void {
  const watched = sightings
    .filter(({ seen, group }) => seen && group.members.some(({ running }) => running))
    .map(({ group, members }) => ({ group, expected: signature(members) }));
  if (watched.length === 0) return;
  for (const { group } of watched) for (const seat of group.members) seat.target = undefined;

  const pollMs = runtime.operator.members?.pollMs ?? DEFAULT_POLL_MS;
  const isUnchanged = async ({ group, expected }: (typeof watched)[number]): Promise<boolean> => {
    runtime.options.guard?.();
    const view = await within(Math.max(pollMs, DEFAULT_POLL_MS), runtime.signal, (signal) =>
      hooks.observe({ ...group, signal }),
    );
    return signature(judge(hooks, group, view)) === expected;
  };
  const schedule = (): void => {
    const timer = setTimeout(
      async () => {
        const verdicts = await Promise.all(watched.map((each) => isUnchanged(each).catch(() => false)));
        if (memory.probe !== timer) return;
        if (verdicts.every(Boolean)) schedule();
        else runtime.wake(key);
      },
      pollMs * (0.9 + Math.random() * 0.2),
    );
    memory.probe = timer;
  };
  schedule();
}
