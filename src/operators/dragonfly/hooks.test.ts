// Runs the hooks against a model of Dragonfly, with an operator that dies between any two of its calls.
import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Group, Marks, Member } from '../../index.ts';
import { hooks } from './hooks.ts';
import type { Info } from './info.ts';
import { fenced } from './marks.ts';
import type { Settings } from './render.ts';

function onlyDeath(error: Error): undefined {
  if (error.message !== 'dead') throw error;
}

class Process {
  readonly id: string;
  readonly startedAt: number;
  data: number[] = [];
  source?: { ip: string; process: Process; synced: boolean };

  constructor(serial: number) {
    this.id = `id${serial}`;
    this.startedAt = 10 * serial;
  }
}

class World {
  readonly acknowledged: number[] = [];
  readonly pods = ['a', 'b', 'c'].map((name, serial) => ({
    name,
    process: new Process(serial),
    terminating: false,
    labels: {} as Record<string, string>,
    annotations: {} as Record<string, string>,
  }));
  /** The operator dies while a takeover is under way, which goes on until `finishTakeover`. */
  slowTakeovers = false;
  finishTakeover = () => {};
  /** A master that has handed over waits for a slow replica, and exits only at `finishExit`. */
  slowExits = false;
  finishExit?: () => void;
  /** Whether a write that is sent together with the fence lands before it. */
  slowFences = true;
  readonly unready = new Set<string>();
  downForMs = 0;
  #serial = 3;
  #callsLeft = Number.POSITIVE_INFINITY;

  get inService() {
    return this.pods.filter(({ labels }) => labels.role === 'master');
  }

  /** A process that restarts may find an old snapshot. Its pod keeps its marks, even one that was to be evicted. */
  restart(index: number, snapshot: boolean) {
    const pod = this.pods[index]!;
    pod.terminating = false;
    pod.process = Object.assign(new Process(this.#serial++), {
      data: snapshot ? [-1, -2, -3] : [],
    });
  }

  /** Only `reached` replicas get the write before whatever happens next. */
  write(reached: number) {
    const { process } = this.inService[0] ?? {};
    if (!process || process.source) return;
    this.acknowledged.push(this.acknowledged.length);
    process.data = [...process.data, this.acknowledged.length - 1];
    const followers = this.pods.filter(
      (pod) => pod.process.source?.process === process && pod.process.source.synced,
    );
    for (const pod of followers.slice(0, reached)) pod.process.data = process.data;
  }

  finishSyncs() {
    for (const { process } of this.pods) {
      if (!process.source || !this.#linked(process)) continue;
      process.data = process.source.process.data;
      process.source.synced = true;
    }
  }

  /** One pass of an operator that dies after `calls` changes. With `heir`, it hands over if it can. */
  async pass(calls = Number.POSITIVE_INFINITY, heir?: number) {
    this.#callsLeft = calls;
    const group = this.#group();
    const view = await hooks.observe(group);
    const outcome = await hooks.steer!(group, view).catch(onlyDeath);
    if (outcome?.state !== 'done' || heir === undefined) return;
    const leader = group.members.find((member) => hooks.health(member, view, group).leads)!;
    await hooks.handOver!(leader, [group.members[heir]!], group, view).catch((error) =>
      expect(error.message).toBe('dead'),
    );
  }

  async settle() {
    for (let round = 0; round < 4; round++) {
      await this.pass();
      this.finishSyncs();
    }
  }

  #linked({ source }: Process) {
    return this.pods.some(({ process }) => process === source?.process && !process.source);
  }

  #info(process: Process): Info {
    const { id, startedAt, data, source } = process;
    const linked = this.#linked(process);
    const own = { startedAt, keys: data.length, linked, loading: linked && !source?.synced };
    if (!source) return { ...own, role: 'master', id };
    return {
      ...own,
      role: 'replica',
      id: source.process.id,
      masterHost: source.ip,
      offset: source.synced ? data.length : undefined,
    };
  }

  #change(work: () => void) {
    if (this.#callsLeft-- <= 0) throw new Error('dead');
    work();
    expect(this.inService.length).toBeLessThan(2);
  }

  #session(process: Process) {
    return {
      idleForMs: 0,
      info: async () => this.#info(process),
      closeClients: async () => {},
      stopFollowing: async () => this.#change(() => Object.assign(process, { source: undefined })),
      follow: async (ip: string) =>
        this.#change(() => {
          const source = { ip, process: this.pods.find(({ name }) => name === ip)!.process, synced: false };
          Object.assign(process, { data: [], source });
        }),
      takeOver: async () => {
        const master = process.source!.process;
        const finish = () => {
          Object.assign(process, { data: master.data, source: undefined });
          const exit = () =>
            this.restart(
              this.pods.findIndex((pod) => pod.process === master),
              true,
            );
          if (this.slowExits) this.finishExit ??= exit;
          else exit();
        };
        if (!this.slowTakeovers) return this.#change(finish);
        this.finishTakeover = finish;
        this.#callsLeft = 0;
        throw new Error('dead');
      },
    };
  }

  #group() {
    const status = {
      containerStatuses: [{ name: 'dragonfly', state: { running: {} } }],
      conditions: [{ type: 'Ready', status: 'True' }],
    };
    const members = this.pods.map(({ name, labels, annotations, terminating }) => {
      const pod = { metadata: structuredClone({ labels, annotations }), spec: { containers: [] }, status };
      return {
        name,
        ip: name,
        pod,
        claims: [],
        running: true,
        terminating,
        ready: !this.unready.has(name),
        downForMs: this.downForMs,
      };
    });
    const podOf = ({ name }: Member) => this.pods.find((pod) => pod.name === name)!;
    const mark = async (member: Member, marks: Marks) => {
      const pod = podOf(member);
      if (marks === fenced && this.slowFences) await setImmediate();
      const edits = (['labels', 'annotations'] as const).flatMap((map) =>
        Object.entries(marks[map] ?? {}).flatMap(([key, value]) =>
          (pod[map][key] ?? null) === value ? [] : [{ map: pod[map], key, value }],
        ),
      );
      if (!edits.length) return;
      this.#change(() => {
        for (const { map, key, value } of edits) {
          if (value === null) delete map[key];
          else map[key] = value;
        }
      });
    };
    const connection = async (member: Member) => this.#session(podOf(member).process);
    const { signal } = new AbortController();
    return {
      members,
      signal,
      resource: { metadata: {} },
      settings: {},
      mark,
      connection,
    } as unknown as Group<Settings>;
  }
}

const index = fc.nat(2);
const passes = fc.array(
  fc.record({
    calls: fc.nat(5),
    heir: fc.option(index, { nil: undefined }),
    reached: index,
    syncs: fc.boolean(),
  }),
  { maxLength: 12 },
);

async function expectNothingLost(story: (world: World) => Promise<void>) {
  const world = new World();
  await world.settle();
  world.write(2);
  await story(world);
  await world.settle();
  expect(world.pods.map(({ labels }) => labels.role).sort()).toEqual(['master', 'replica', 'replica']);
  for (const { process } of world.pods) expect(process.data).toEqual(world.acknowledged);
}

async function stumble(world: World, steps: typeof passes extends fc.Arbitrary<infer T> ? T : never) {
  for (const { calls, heir, reached, syncs } of steps) {
    await world.pass(calls, heir);
    world.write(reached);
    if (syncs) world.finishSyncs();
  }
}

test('hand-overs lose no acknowledged write, wherever the operator dies', async () => {
  const property = fc.property(passes, (steps) => expectNothingLost((world) => stumble(world, steps)));
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test('the eviction of a master loses no acknowledged write, wherever the operator dies', async () => {
  const property = fc.property(passes, fc.boolean(), (steps, slowFences) =>
    expectNothingLost((world) => {
      world.slowFences = slowFences;
      world.write(0);
      world.inService[0]!.terminating = true;
      return stumble(world, steps);
    }),
  );
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test('a crash loses no write that reached a replica, wherever the operator dies', async () => {
  const property = fc.property(index, fc.boolean(), passes, (victim, snapshot, steps) =>
    expectNothingLost(async (world) => {
      world.write(1);
      world.restart(victim, snapshot);
      // Until an operator acts, a restarted master is still in the Service.
      await world.pass(1);
      await stumble(world, steps);
    }),
  );
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test.each([
  ['in sync', () => {}],
  ['unready', (world: World) => world.unready.add('b')],
])('a takeover that outlasts the operator loses no write, if the heir is then %s', (_, meanwhile) =>
  expectNothingLost(async (world) => {
    world.write(0);
    world.slowTakeovers = true;
    await world.pass(Number.POSITIVE_INFINITY, 1);
    meanwhile(world);
    await world.pass();
    await world.pass();
    world.finishTakeover();
    world.write(0);
  }),
);

test('the lead does not go back to a master that has handed over and has yet to exit', () =>
  expectNothingLost(async (world) => {
    world.slowExits = true;
    await world.pass(Number.POSITIVE_INFINITY, 1);
    await world.settle();
    world.slowExits = false;
    await world.pass(Number.POSITIVE_INFINITY, 0);
    await world.settle();
    world.write(0);
    world.finishExit!();
  }));

test('a master returns to the Service once a takeover that was cut off can no longer end', async () => {
  const world = new World();
  await world.settle();
  await world.pass(2, 1);
  world.unready.add('b');
  await world.pass();
  expect(world.inService).toEqual([]);
  world.downForMs = 20_000;
  await world.pass();
  expect(world.inService.map(({ name }) => name)).toEqual(['a']);
});
