import { type Claim, isKind, kinds, type Pod, type StatefulSet } from '../../kube/kinds.ts';
import { controllerOf, hasLabels, isOwnedBy, type Labels } from '../../kube/object.ts';
import { digest } from '../digest.ts';
import type { Member } from '../hooks.ts';
import { isStamped, type Live } from '../live.ts';
import type { Operator, Resource } from '../operator.ts';
import type { ResourceRecord, RosterEntry } from '../record.ts';
import type { FinishedWorkload } from '../render/finish.ts';
import { claimNames, type Template, templateOf } from '../render/pod-spec.ts';
import { findPod } from './bare-pod.ts';
import { isDeletable } from './claim.ts';
import { revisionOf } from './pin.ts';
import { hasCondition, isRunning } from './pod-state.ts';
import { claimTemplatesOf } from './stateful-set.ts';
import type { Target } from './workload.ts';

/** A member, with what the engine knows of its place. The three shapes differ only in `set` and `target`. */
export interface Seat extends Member {
  group: string;
  ordinal: number;
  /** Without the marks that hooks put on its pod, wherever its template can tell them apart. */
  ownLabels: Labels;
  /** It is an ordinal of a StatefulSet, which may be gone. */
  inOrdinal: boolean;
  /** Its live StatefulSet. */
  set?: StatefulSet;
  target?: Target;
  stopped: boolean;
  /** Its pod lacks a claim or a label that its set demands, which stops the set's controller at this ordinal. */
  blocksSet: boolean;
  /** The digest of its claims' UIDs, or of its pod's where it has none. */
  storage?: string;
  entry?: RosterEntry;
  /** The claims that its recorded removal takes with it. */
  doomedClaims: Claim[];
}

export interface Roll {
  operator: Operator;
  resource: Resource;
  live: Live;
  roster: ResourceRecord['roster'];
  /** Whether members have to join. If not, all count as joined. */
  enrols: boolean;
  /** Absent when what is wanted is unknown, so that nobody is leaving. */
  targets: Target[] | undefined;
}

type Place = Pick<Seat, 'name' | 'pod' | 'leaving' | 'outdated'> & Partial<Seat> & { template?: Template };

const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';
const SET_LABELS = /^(?:controller-revision-hash$|(?:statefulset|apps)\.kubernetes\.io\/)/;

export function groupName({ members }: Operator, labels: Labels = {}): string {
  return (members?.groupBy ?? []).map((key) => labels[key] ?? '').join('/');
}

function storageOf(pod: Pod, live: Live): string {
  const claims = claimNames(pod.spec).map((name) => live.get(kinds.Claim, name)?.metadata.uid ?? name);
  return digest(claims.length > 0 ? claims.sort() : pod.metadata.uid);
}

export function entryFor({
  name,
  ownLabels,
  pod,
  storage,
}: Pick<Seat, 'name' | 'ownLabels' | 'pod' | 'storage'>): RosterEntry {
  const own = Object.fromEntries(Object.entries(ownLabels).filter(([key]) => !SET_LABELS.test(key)));
  return { labels: own, storage, pod: pod?.metadata.name === name ? undefined : pod?.metadata.name };
}

/** Members that are adopted have joined already. */
export function adoptedRoster(live: Live): Record<string, RosterEntry> {
  const adopted = live.all(kinds.Pod).filter((pod) => !isStamped(pod));
  return Object.fromEntries(
    adopted.map((pod) => {
      const { name, labels = {} } = pod.metadata;
      return [name, entryFor({ name, ownLabels: labels, pod, storage: storageOf(pod, live) })];
    }),
  );
}

/** Files each adopted bare pod under its workload's name, so that its successor is the same member. */
export function underWorkloadNames(record: ResourceRecord, workloads: FinishedWorkload[]): ResourceRecord {
  if (!record.roster) return record;
  const names = new Set(workloads.map(({ object }) => object.metadata.name));
  const entries = Object.entries(record.roster).map(([name, entry]) => {
    const found =
      !names.has(name) && workloads.find(({ findBy }) => findBy && hasLabels(entry.labels, findBy));
    return found ? [found.object.metadata.name, { ...entry, pod: name }] : [name, entry];
  });
  return { ...record, roster: Object.fromEntries(entries) };
}

function ordinalsOf(
  { live, targets }: Roll,
  name: string,
  target: Target | undefined,
  highestPod: number,
): Place[] {
  const set = live.get(kinds.StatefulSet, name);
  const wanted = target?.object as StatefulSet | undefined;
  const has = set?.spec.replicas ?? 0;
  const asked = wanted && Math.max(wanted.spec.replicas ?? set?.spec.replicas ?? 1, target?.stopped ? 1 : 0);
  const staying = targets ? (asked ?? 0) : Math.max(has, highestPod + 1);
  const template = (set ?? wanted)?.spec.template;
  const partition = set?.spec.updateStrategy?.rollingUpdate?.partition ?? 0;
  return Array.from({ length: Math.max(staying, has, highestPod + 1) }, (_, ordinal): Place => {
    const member = `${name}-${ordinal}`;
    const pod = live.get(kinds.Pod, member);
    const place = {
      name: member,
      pod,
      ordinal,
      inOrdinal: true,
      set,
      target,
      template,
      leaving: ordinal >= staying,
    };
    if (!pod || !set) return { ...place, outdated: false };

    const mounted = claimNames(pod.spec);
    const blocksSet =
      claimTemplatesOf(set).some(({ metadata }) => !mounted.includes(`${metadata.name}-${member}`)) ||
      !hasLabels(pod.metadata.labels, set.spec.selector.matchLabels ?? {});
    const restartedAt = set.spec.template.metadata?.annotations?.[RESTARTED_AT];
    const behind =
      revisionOf(pod) !== revisionOf(set.spec.template) ||
      (revisionOf(pod) !== '' &&
        restartedAt !== undefined &&
        restartedAt !== pod.metadata.annotations?.[RESTARTED_AT]);
    return { ...place, blocksSet, outdated: blocksSet || (behind && ordinal >= partition) };
  });
}

function setPlaces(roll: Roll): Place[] {
  const { live, resource, targets = [] } = roll;
  const sets = new Map<string, Target | undefined>(
    live.all(kinds.StatefulSet).map((set) => [set.metadata.name, undefined]),
  );
  const highest = new Map<string, number>();
  for (const pod of live.all(kinds.Pod).filter((each) => !isOwnedBy(each, resource))) {
    const [, name = '', ordinal] = /^(.+)-(\d+)$/.exec(pod.metadata.name) ?? [];
    highest.set(name, Math.max(highest.get(name) ?? 0, Number(ordinal)));
    sets.set(name, undefined);
  }
  for (const target of targets)
    if (isKind(target.object, kinds.StatefulSet)) sets.set(target.object.metadata.name, target);
  return [...sets].flatMap(([name, target]) => ordinalsOf(roll, name, target, highest.get(name) ?? -1));
}

function barePlaces({ live, resource, roster = {}, targets }: Roll): Place[] {
  const wanted = (targets ?? []).filter(({ object }) => isKind(object, kinds.Pod));
  const places = wanted.map((target, ordinal): Place => {
    const pod = findPod(live, target);
    const lacksClaim = target.rebuilt?.some((name) => !claimNames(pod?.spec).includes(name)) ?? false;
    const outdated = pod !== undefined && (revisionOf(pod) !== target.template.inUse || lacksClaim);
    return {
      name: target.object.metadata.name,
      pod,
      ordinal,
      target,
      template: templateOf(target.object),
      outdated,
      leaving: false,
    };
  });
  const taken = new Set(places.map(({ pod }) => pod));
  const names = new Map(Object.entries(roster).map(([name, { pod }]) => [pod, name]));
  const others = live
    .all(kinds.Pod)
    .filter((pod) => !taken.has(pod) && controllerOf(pod)?.uid === resource.metadata.uid)
    .map((pod) => ({
      name: names.get(pod.metadata.name) ?? pod.metadata.name,
      pod,
      outdated: false,
      leaving: targets !== undefined,
    }));
  return [...places, ...others];
}

function isDoomed(claim: Claim, { removal }: RosterEntry): boolean {
  const { uid = '', deletionTimestamp } = claim.metadata;
  return isDeletable(claim) && !deletionTimestamp && (removal?.claims.includes(uid) ?? false);
}

function seatAt({ operator, live, roster, enrols }: Roll, { template, ...place }: Place): Seat {
  const { name, pod, set, target } = place;
  const entry = roster?.[name] ?? roster?.[pod?.metadata.name ?? ''];
  const labels = pod?.metadata.labels ?? template?.metadata?.labels ?? entry?.labels ?? {};
  const storage = pod && storageOf(pod, live);
  const expected = [
    ...claimTemplatesOf(set).map(({ metadata }) => `${metadata.name}-${name}`),
    ...claimNames((pod ?? template)?.spec),
  ];
  return {
    ordinal: 0,
    inOrdinal: false,
    blocksSet: false,
    ...place,
    labels,
    ownLabels: template?.metadata?.labels ?? entry?.labels ?? labels,
    group: groupName(operator, labels),
    ip: pod?.status?.podIP,
    claims: [...new Set(expected)].flatMap((claim) => live.get(kinds.Claim, claim) ?? []),
    running: isRunning(pod),
    ready: hasCondition(pod, 'ContainersReady'),
    terminating: pod?.metadata.deletionTimestamp !== undefined || hasCondition(pod, 'DisruptionTarget'),
    joined: !enrols || (entry?.storage !== undefined && (!pod || entry.storage === storage)),
    stopped: (target?.stopped ?? false) && !place.leaving,
    storage,
    entry,
    doomedClaims: entry?.removal ? live.all(kinds.Claim).filter((claim) => isDoomed(claim, entry)) : [],
    downForMs: 0,
  };
}

/** Every member of a resource: wanted, running, or gone and not yet forgotten. */
export function census(roll: Roll): Seat[] {
  const places = [...setPlaces(roll), ...barePlaces(roll)];
  const seated = new Set(places.flatMap(({ name, pod }) => [name, pod?.metadata.name]));
  const departed = Object.keys(roll.roster ?? {})
    .filter((name) => !seated.has(name))
    .map((name) => ({ name, pod: undefined, outdated: false, leaving: roll.targets !== undefined }));
  return [...places, ...departed].map((place) => seatAt(roll, place));
}
