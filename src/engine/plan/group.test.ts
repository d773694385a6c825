import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { type GroupState, planGroup, type Standing } from './group.ts';

const conditions = ['healthy', 'unhealthy', 'crashed', 'pending', 'terminating', 'gone'] as const;
const member = fc.record({
  condition: fc.constantFrom('healthy', 'healthy', ...conditions),
  outdated: fc.boolean(),
  downForMs: fc.constantFrom(0, 60_000),
});
const group = fc.record({
  members: fc.array(member, { minLength: 1, maxLength: 6 }),
  leaving: fc.nat(3),
  leader: fc.nat(6),
  bare: fc.boolean(),
  observed: fc.boolean(),
});
type Sample = typeof group extends fc.Arbitrary<infer T> ? T : never;
const hook = async () => ({ state: 'done' }) as const;

function stateOf({ members, leaving, leader, bare, observed }: Sample): GroupState {
  const set = {
    kind: 'StatefulSet',
    metadata: { generation: 1 },
    spec: { replicas: members.length },
    status: { observedGeneration: 1 },
  };
  const standings = members.map(({ condition, outdated, downForMs }, ordinal) => {
    const name = `m-${ordinal}`;
    const metadata = { name, deletionTimestamp: condition === 'terminating' ? 'now' : undefined };
    const pod =
      condition === 'gone'
        ? undefined
        : { kind: 'Pod', metadata, status: { phase: condition === 'pending' ? 'Pending' : 'Running' } };
    const healthy = observed && condition === 'healthy';
    const running = ['healthy', 'unhealthy', 'terminating'].includes(condition);
    const seat = {
      ...(bare ? { target: { object: { kind: 'Pod', metadata } } } : { set, inOrdinal: true, target: {} }),
      ...{
        name,
        ordinal,
        pod,
        running,
        labels: {},
        ownLabels: {},
        claims: [],
        doomedClaims: [],
        joined: true,
        entry: { labels: {} },
      },
      outdated: outdated && pod !== undefined,
      leaving: ordinal >= members.length - leaving,
      downForMs: healthy ? 0 : downForMs,
    };
    return { seat, healthy, leads: observed && running && ordinal === leader } as unknown as Standing;
  });
  return {
    members: standings,
    hooks: { handOver: hook, drain: hook, forget: hook },
    observed,
    brokenAfterMs: 30_000,
    now: 0,
  };
}

/** The running members that a plan takes down. */
function victims(state: GroupState): Standing[] {
  const { repairs, disruption = [] } = planGroup(state);
  const stops = ({ seat }: Standing) =>
    [...repairs.flat(), ...disruption].some(
      (step: any) =>
        (step.do === 'delete' && step.live === seat.pod) ||
        (step.do === 'patch' && step.patch.spec.replicas <= seat.ordinal),
    );
  return state.members.filter((each) => each.seat.running && stops(each));
}

async function always(check: (state: GroupState) => void) {
  await fc.assert(
    fc.property(group, (sample) => {
      check(stateOf(sample));
    }),
    { seed: 7, numRuns: 3000 },
  );
}

test('at most one running member is taken down, and none while the servers cannot be asked', async () => {
  await always((state) => expect(victims(state).length).toBeLessThanOrEqual(Number(state.observed)));
});

test('a healthy member is taken down only while every member that stays is healthy', async () => {
  await always((state) => {
    if (victims(state).some(({ healthy }) => healthy)) {
      expect(state.members.filter(({ seat, healthy }) => !seat.leaving && !healthy)).toEqual([]);
    }
  });
});

test('a running member is drained first, and a leader with a healthy peer hands over before that', async () => {
  await always((state) => {
    const [victim] = victims(state);
    if (!victim) return;
    const hooks = planGroup(state).disruption?.flatMap((step) => (step.do === 'hook' ? step.hook : []));
    const hasPeer = state.members.some((other) => other !== victim && other.healthy && !other.seat.leaving);
    if (victim.leads && hasPeer) expect(hooks).toEqual(['handOver', 'drain']);
    else expect(hooks?.at(-1)).toBe('drain');
  });
});

test('a well group always moves on, and is done after one step for each member', async () => {
  const well = group.map((sample) => ({
    ...sample,
    observed: true,
    members: sample.members.map((each) => ({ ...each, condition: 'healthy' as const })),
  }));
  await fc.assert(
    fc.property(well, (start) => {
      const sample = structuredClone(start);
      for (let step = 0; step <= start.members.length; step++) {
        const state = stateOf(sample);
        const [victim] = victims(state);
        if (!victim) {
          expect(state.members.filter(({ seat }) => seat.outdated || seat.leaving)).toEqual([]);
          return;
        }
        const { ordinal, leaving } = victim.seat;
        if (leaving) sample.members.splice(ordinal, 1);
        else sample.members[ordinal]!.outdated = false;
        sample.leaving -= Number(leaving);
      }
      expect.unreachable();
    }),
    { seed: 7, numRuns: 1000 },
  );
});
