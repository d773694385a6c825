import { kinds } from '../../kube/kinds.ts';
import type { Health, Hooks } from '../hooks.ts';
import { entryFor, type Seat } from './census.ts';
import { isDeletable } from './claim.ts';
import { hasCondition, hasEnded } from './pod-state.ts';
import { planRevival } from './revive.ts';
import type { Sequence, Step } from './step.ts';

/** A member and the verdict on it. */
export interface Standing extends Health {
  seat: Seat;
}

export interface GroupState {
  members: Standing[];
  /** Absent for an operator whose StatefulSets Kubernetes rolls and scales. */
  hooks: Partial<Hooks<unknown, unknown>> | undefined;
  /** False when the servers could not be asked. */
  observed: boolean;
  /** The leader that is to step down, and who was asked to follow it. */
  switchover?: { from: string; to?: string };
  /** The member that tries the new template for the whole resource, until one is healthy on it. */
  trial?: Seat;
  brokenAfterMs: number;
  now: number;
}

export interface GroupPlan {
  /** These take down nothing that runs. */
  repairs: Sequence[];
  /** At most one, which waits for `steer`. */
  disruption?: Sequence;
  stopping?: { seat: Seat; why: 'restart' | 'remove' };
}

/** A pod that ends at once is not made again at once. */
const SHORTEST_LIFE_MS = 5000;

export function standingOf(seat: Seat, health: Health): Standing {
  const fit = hasCondition(seat.pod, 'Ready') && !seat.terminating && (seat.joined || seat.leaving);
  if (health.needsRestart && seat.pod) seat.outdated = true;
  return { ...health, healthy: health.healthy && fit, seat };
}

function isBeingDeleted({ seat }: Standing): boolean {
  return seat.pod?.metadata.deletionTimestamp !== undefined;
}

/** Until then, the set's controller could bring a pod back from the template before. */
function isCaughtUp({ set, target }: Seat): boolean {
  if (!set) return target?.object.kind === kinds.Pod.kind;
  return !set.metadata.deletionTimestamp && set.status?.observedGeneration === set.metadata.generation;
}

function isInSet({ set, ordinal }: Seat): boolean {
  return set !== undefined && ordinal < (set.spec.replicas ?? 0);
}

function confirmOf({ members }: GroupState): Step {
  return { do: 'confirm', members: members.map(({ seat }) => seat) };
}

function replacePod({ pod, set, target }: Seat, why: 'restart' | 'failed'): Sequence {
  const proof: Sequence = !set && target && why === 'restart' ? [{ do: 'prove', object: target.object }] : [];
  return pod ? [...proof, { do: 'delete', live: pod, why }] : [];
}

function hook({ hooks }: GroupState, name: 'join' | 'drain' | 'forget', member: Seat): Sequence {
  return hooks?.[name] ? [{ do: 'hook', hook: name, member }] : [];
}

/** Repairs that one member needs, whatever the state of the others. */
function planRepair(state: GroupState, member: Standing): Sequence {
  const { seat } = member;
  const { pod, set, entry, name } = seat;
  if (isBeingDeleted(member)) return [];
  const blocked = state.members.some(
    ({ seat: other }) => other.set === set && other.blocksSet && other.ordinal < seat.ordinal,
  );

  if (seat.leaving) {
    if (pod && blocked && !isInSet(seat))
      return [confirmOf(state), { do: 'delete', live: pod, why: 'remove' }];
    if (pod || isInSet(seat) || !entry?.removal || !state.observed) return [];
    const doomed = seat.doomedClaims.map((live): Step => ({ do: 'delete', live, why: 'remove' }));
    return [
      confirmOf(state),
      ...hook(state, 'forget', seat),
      ...doomed,
      { do: 'record', member: name, entry: undefined },
    ];
  }
  if (!pod) return set && blocked && isInSet(seat) && isCaughtUp(seat) ? planRevival(seat, set) : [];
  if (hasEnded(pod) && (!set || blocked)) {
    const age = state.now - Date.parse(pod.metadata.creationTimestamp ?? '');
    return age < SHORTEST_LIFE_MS ? [] : [confirmOf(state), ...replacePod(seat, 'failed')];
  }
  if (seat.outdated && !seat.running && isCaughtUp(seat)) {
    // A server that is between two starts is not given up for a template that has yet to run anywhere.
    const unproven = state.members.some(
      ({ seat: other }) => other.pod && !other.outdated && !other.leaving && !other.running,
    );
    if (pod.status?.phase === 'Pending' || !unproven)
      return [confirmOf(state), ...replacePod(seat, 'restart')];
  }
  if (seat.joined || !seat.running || seat.terminating || !state.observed) return [];
  return [...hook(state, 'join', seat), { do: 'record', member: name, entry: entryFor(seat) }];
}

/** Members that are down go first, since that costs nothing, and the leader last. */
export function inTurn(members: Standing[]): Standing[] {
  const rank = ({ leads, healthy }: Standing): number => (leads ? 2 : Number(healthy));
  return members.toSorted(
    (a, b) =>
      rank(a) - rank(b) ||
      // A set's controller brings back the lowest of the pods that block it, and no other.
      (a.seat.blocksSet && b.seat.blocksSet ? 1 : -1) *
        (a.seat.ordinal - b.seat.ordinal || a.seat.name.localeCompare(b.seat.name, 'en', { numeric: true })),
  );
}

function successorsOf({ members }: GroupState, leader: Standing): Seat[] {
  const others = members.filter((member) => member !== leader);
  const staying = others.filter(({ seat }) => !seat.leaving);
  return (staying.length > 0 ? staying : others)
    .filter(({ healthy }) => healthy)
    .map(({ seat }) => seat)
    .sort((a, b) => Number(a.outdated) - Number(b.outdated));
}

function handOver(state: GroupState, member: Standing, successors = successorsOf(state, member)): Sequence {
  const due = member.leads && state.hooks?.handOver && successors.length > 0;
  return due ? [{ do: 'hook', hook: 'handOver', member: member.seat, successors }] : [];
}

function nextToRemove({ members, hooks }: GroupState): Standing | undefined {
  if (!hooks || members.some((member) => member.seat.leaving && isBeingDeleted(member))) return undefined;
  const stayingAreUp = members.every(({ seat, healthy }) => seat.leaving || healthy);
  const isNext = ({ seat }: Standing): boolean => {
    if (isInSet(seat))
      return seat.ordinal === (seat.set?.spec.replicas ?? 0) - 1 && !seat.set?.metadata.deletionTimestamp;
    return seat.pod ? !seat.inOrdinal : seat.entry !== undefined && !seat.entry.removal;
  };
  const [next] = inTurn(members.filter((member) => member.seat.leaving && isNext(member)));
  return next && (stayingAreUp || (!next.healthy && !next.leads)) ? next : undefined;
}

function planRemoval(state: GroupState, member: Standing): Sequence {
  const { seat } = member;
  const { name, set, pod, entry, ordinal } = seat;
  const claims = seat.claims.filter(isDeletable).flatMap(({ metadata }) => metadata.uid ?? []);
  const unjoined = { ...entryFor(seat), storage: undefined };
  const steps = [confirmOf(state), ...handOver(state, member)];
  if (!entry?.removal) {
    // If the spec takes the member back half way, it has to join again.
    if (entry?.storage) steps.push({ do: 'record', member: name, entry: unjoined, now: true });
    steps.push(...hook(state, 'drain', seat));
    if (entry || state.hooks?.forget || claims.length > 0) {
      steps.push({ do: 'record', member: name, entry: { ...unjoined, removal: { claims } }, now: true });
    }
  }
  if (!set || !isInSet(seat)) return pod ? [...steps, { do: 'delete', live: pod, why: 'remove' }] : steps;
  if (ordinal === 0 && !seat.target) return [...steps, { do: 'delete', live: set, why: 'remove' }];
  return [
    ...steps,
    { do: 'patch', live: set, patch: { spec: { replicas: ordinal } }, why: `remove ${name}` },
  ];
}

export function memberOnTrial(everyone: Standing[]): Seat | undefined {
  const staying = everyone.filter(({ seat }) => !seat.leaving);
  const current = staying.filter(({ seat }) => !seat.outdated);
  return current.some(({ healthy }) => healthy) ? undefined : (current[0] ?? staying[0])?.seat;
}

function nextToRestart({ members, hooks, trial, brokenAfterMs }: GroupState): Standing | undefined {
  const isOursToRoll = ({ seat }: Standing): boolean => hooks !== undefined || !seat.set || seat.blocksSet;
  const due = members.filter(
    (member) => member.seat.outdated && !member.seat.leaving && isOursToRoll(member),
  );
  const [next] = inTurn(due);
  if (!next || !isCaughtUp(next.seat) || members.some(isBeingDeleted)) return undefined;
  const others = members.filter((member) => member !== next && !(member.seat.leaving && !member.seat.pod));
  // A group of one has nobody to serve if the new template is bad, so only one such group finds out.
  if (others.length === 0 && next.healthy && trial && trial !== next.seat) return undefined;
  if (others.every(({ healthy }) => healthy)) return next;

  // Where several are down for good, the new spec may be the cure, unless a member on it cannot even run.
  const hopeless = others.some(({ seat }) => seat.pod && !seat.outdated && !seat.leaving && !seat.running);
  return !next.leads && next.seat.downForMs > brokenAfterMs && !hopeless ? next : undefined;
}

/** The second half of a plan, for one group: what happens to its members next. */
export function planGroup(state: GroupState): GroupPlan {
  const repairs = new Map(state.members.map((member) => [member, planRepair(state, member)]));
  const plan = { repairs: [...repairs.values()].filter((sequence) => sequence.length > 0) };
  if (!state.observed) return plan;

  const leaver = nextToRemove(state);
  if (leaver)
    return {
      ...plan,
      disruption: planRemoval(state, leaver),
      stopping: { seat: leaver.seat, why: 'remove' },
    };

  const next = nextToRestart(state);
  const repairing = plan.repairs
    .flat()
    .some((step) => step.do === 'delete' && step.live.kind === kinds.Pod.kind);
  if (next && !repairing) {
    const { seat } = next;
    const [replace, ...proof] = replacePod(seat, 'restart').reverse();
    const drain = seat.running ? hook(state, 'drain', seat) : [];
    const disruption = [
      confirmOf(state),
      ...proof,
      ...handOver(state, next),
      ...drain,
      ...(replace ? [replace] : []),
    ];
    return { ...plan, disruption, stopping: { seat, why: 'restart' } };
  }

  const { from, to } = state.switchover ?? {};
  const leader = state.members.find(({ seat, leads }) => leads && seat.name === from);
  const steps = leader
    ? handOver(
        state,
        leader,
        successorsOf(state, leader).filter(({ name }) => !to || name === to),
      )
    : [];
  return steps.length > 0 ? { ...plan, disruption: [confirmOf(state), ...steps] } : plan;
}
