import type { Inputs, Pod } from '../../index.ts';
import { hasCondition, hasEnded, kinds } from '../../index.ts';
import { changesMembership, MEMBERSHIP_FLAG } from './flags.ts';
import { describeStore, type Layout, layoutOf, sameLayout, sameStore, type Wish } from './layout.ts';
import { highestOrdinal } from './names.ts';

/** What the servers have been committed to. It outlives their pods. */
type Commitment = {
  layout: Layout;
  /** Only this many members run until the layout is established; from then on it is 0. */
  founders: number;
  /** The old operator chose the layout, and the spec has never agreed with it. */
  inherited: boolean;
};

/** What to run now, on the way from what runs to what the spec asks for. */
export interface Course {
  layout: Layout;
  size: number;
  founders: number;
  /** How many members there are at present. */
  present: number;
  /** Pods of an earlier layout remain, and no other server may run beside them. */
  clearing: boolean;
  /** More members are to follow. */
  growing: boolean;
  /** The spec describes a layout that cannot be entered yet, so pods must stay as they are. */
  held: boolean;
}

interface Situation {
  inputs: Inputs;
  pods: Pod[];
  present: number;
  size: number;
}

export function chooseCourse(wish: Wish, inputs: Inputs): Course {
  const pods = inputs.live(kinds.Pod);
  const present = highestOrdinal([...pods.map(({ metadata }) => metadata.name), ...inputs.roster().keys()]);
  const noLarger = Math.min(wish.size, Math.max(present, 1));
  if (wish.obstacle) inputs.refuse('spec.size', wish.obstacle);
  const situation = { inputs, pods, present, size: wish.obstacle ? noLarger : wish.size };

  const { layout, founders } = inputs.remember(
    'layout',
    () => firstCommitment(wish.layout, situation),
    (kept) => establish(advance(kept, aim(kept.layout, wish.layout), situation), situation),
  );
  const wanted = aim(layout, wish.layout);
  const arrived = sameLayout(layout, wanted);
  const held = !arrived && !(layout.mode === 'Standalone' && sameStore(layout, wanted));
  const clearing = founders > 0 && pods.some((pod) => !sameLayout(layoutOf(pod), layout));
  const target = arrived ? situation.size : noLarger;
  const voting = layout.mode === 'Raft' && founders === 0 && arrived;
  const size = voting ? nextVoters(situation) : Math.max(target, founders, clearing ? present : 0);
  return { layout, size, founders, present, clearing, growing: size < target, held };
}

export function mayRun(name: string, index: number, course: Course, inputs: Inputs): boolean {
  if (course.clearing) return false;
  if (course.founders > 0) return index < course.founders;
  if (course.layout.mode !== 'Standalone' || index === 0) return true;
  // Any of the old operator's colliding servers may be the one that serves, but none should be added.
  return inputs.live(kinds.Pod).some(({ metadata }) => metadata.name === name);
}

function firstCommitment(wanted: Layout, { pods, size }: Situation): Commitment {
  const layouts = pods.map(layoutOf);
  // The old operator never updated a pod, so its first may be standalone beside clustered ones. That one
  // has the data.
  const layout = layouts.find(({ mode }) => mode === 'Standalone') ?? layouts[0];
  if (layout) return { layout, founders: 0, inherited: true };
  return { layout: wanted, founders: wanted.mode === 'Raft' ? size : 0, inherited: false };
}

/** A group that shrinks to one member stays a group, so that it can grow again. */
function aim(current: Layout, wanted: Layout): Layout {
  if (wanted.mode !== 'Standalone' || !sameStore(current, wanted)) return wanted;
  return current.mode === 'Raft' || current.store === 'SQL' ? current : wanted;
}

function advance(kept: Commitment, wanted: Layout, situation: Situation): Commitment {
  const { layout } = kept;
  const { present, size, inputs } = situation;
  // Restarted one by one, the members of a Raft group fill their new stores from each other.
  const refills =
    layout.mode === 'Raft' && wanted.mode === 'Raft' && !kept.founders && Math.min(present, size) > 1;
  if (sameLayout(layout, wanted) || refills) return { ...kept, layout: wanted, inherited: false };
  const neverServed = !kept.inherited && inputs.roster().size === 0;
  if (!neverServed && !mayChange(kept, wanted, inputs)) return kept;
  return { layout: wanted, founders: wanted.mode === 'Raft' ? size : 1, inherited: false };
}

function mayChange({ layout, inherited }: Commitment, wanted: Layout, inputs: Inputs): boolean {
  if (!sameStore(layout, wanted)) {
    return inputs.approved(
      'change the store',
      `The messages in ${describeStore(layout)} are not carried over to ${describeStore(wanted)}.`,
    );
  }
  if (wanted.mode === 'Raft' && layout.place) {
    inputs.refuse(
      'spec.size',
      `the server cannot turn ${describeStore(layout)} into a Raft group; set spec.config.ftGroup to add ` +
        'standbys on a shared volume, or choose another spec.config.storeDir to start an empty group',
    );
    return false;
  }
  if (wanted.mode === 'Raft') {
    return inputs.approved(
      'found a Raft group',
      'A standalone store cannot become a Raft group, so the group starts with no messages.',
    );
  }
  if (layout.mode === 'Raft') {
    return inputs.approved(
      'dissolve the Raft group',
      "The first member's copy becomes the only store: what it has not yet received is lost, and so are " +
        'durable subscriptions.',
    );
  }
  return (
    !inherited ||
    inputs.approved(
      `convert to ${wanted.mode}`,
      `The old operator left the server running as ${layout.mode}. It restarts as ${wanted.mode} before ` +
        'any other member starts, and clients pause meanwhile.',
    )
  );
}

/** A layout is established once most of its founders have served in it. */
function establish(kept: Commitment, situation: Situation): Commitment {
  const alone = situation.pods.every((pod) => sameLayout(layoutOf(pod), kept.layout));
  return alone && serving(situation) > kept.founders / 2 ? { ...kept, founders: 0 } : kept;
}

function serving({ pods, inputs }: Situation): number {
  return pods.filter(
    (pod) =>
      inputs.roster().has(pod.metadata.name) && !pod.metadata.deletionTimestamp && hasCondition(pod, 'Ready'),
  ).length;
}

/** How many members a founded Raft group may have next. */
function nextVoters(situation: Situation): number {
  const { pods, present, size, inputs } = situation;
  const voters = highestOrdinal(inputs.roster().keys());
  // A new server that finds no leader within five seconds leaves a store that it can never open again.
  if (size > present && voters > 0) return serving(situation) === present ? present + 1 : present;
  // A voter whose pod is simply deleted still counts towards the quorum.
  if (size >= voters) return size;
  if (pods.every(changesMembership)) return quorumLost(situation) ? voters : size;
  inputs.refuse(
    'spec.size',
    `a Raft group can shrink only when every server runs with ${MEMBERSHIP_FLAG}, which needs version ` +
      "0.19.0 or later. Set spec.image to such a version, and add the flag to the template's args if the " +
      'tag is not a version. Pods of the old operator get the flag from `keelson restart`',
  );
  return voters;
}

/** A leaving member gets no new pod, but its removal takes a majority of a group that it is still part of. */
function quorumLost({ pods, size, inputs }: Situation): boolean {
  const voters = [...inputs.roster().keys()].filter((name) => !inputs.drained(name));
  const hasPod = (name: string): boolean =>
    pods.some((pod) => pod.metadata.name === name && !pod.metadata.deletionTimestamp && !hasEnded(pod));
  return voters.filter((name) => highestOrdinal([name]) <= size || hasPod(name)).length <= voters.length / 2;
}
