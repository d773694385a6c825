import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { writeKubeconfig } from '../../src/sandbox/access.ts';
import { operatorOn } from '../cli/fixtures.ts';
import { folderOf } from '../cli/scratch.ts';
import {
  CACHE,
  expectSeedEverywhere,
  seeded,
  settled,
  startWriter,
  withDragonfly,
} from '../dragonfly/support.ts';
import {
  type Bed,
  ControlPlane,
  crdsOf,
  startTestbed,
  type TestbedOptions,
  testWith,
} from '../support/index.ts';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 20);
const plane = await ControlPlane.start({ crds: crdsOf(withDragonfly.operators) });
const test = testWith((options?: TestbedOptions) => startTestbed(plane.access, options));

type Moves<Args extends unknown[]> = Record<string, (...args: Args) => Promise<unknown>>;

const anyOf = <T>(choices: T[]) => choices[randomInt(choices.length)]!;

/** The test's own requests must outlast a restart of the API server too. */
const persistently = <T>(bed: Bed, request: () => Promise<T>) => bed.eventually(request, 120_000);

async function act(bed: Bed, action: 'restart' | 'switchover') {
  const value = String(Date.now());
  await persistently(bed, () => bed.annotate(CACHE, { [`keelson.dev/${action}`]: value }));
  await persistently(bed, async () => (await bed.get(CACHE)).status.handled?.[action] === value);
}

const change = (bed: Bed, spec: object) => persistently(bed, () => bed.patch(CACHE, { spec }));

const planned: Moves<[Bed]> = {
  scale: (bed) => change(bed, { replicas: randomInt(2, 5) }),
  roll: (bed) => change(bed, { env: [{ name: 'ROUND', value: String(Date.now()) }] }),
  restart: (bed) => act(bed, 'restart'),
  switchover: (bed) => act(bed, 'switchover'),
};

const accidents: Moves<[Bed, string]> = {
  'pod crash': (bed, pod) => bed.node.crash(pod),
  'pod deletion': (bed, pod) => persistently(bed, () => bed.delete(`Pod/${pod}`)),
};

/** A relay to the API server, whose connections can be cut. */
async function startRelay() {
  const { hostname, port } = new URL(plane.access.server);
  const open = new Set<Socket>();
  const relay = createServer((near) => {
    const far = connect(Number(port), hostname);
    open.add(near.pipe(far).pipe(near));
    for (const socket of [near, far]) {
      socket.on('error', () => {}).on('close', () => open.delete(near.destroy()) && far.destroy());
    }
  });
  await once(relay.listen(0, hostname).unref(), 'listening');
  const server = `https://${hostname}:${(relay.address() as AddressInfo).port}`;
  const cut = async () => [...open].map((socket) => socket.destroy());
  return { cut, kubeconfig: writeKubeconfig(join(folderOf(), 'config'), { ...plane.access, server }) };
}

test(`the fleet converges through ${MINUTES} minutes of changes and faults`, async ({
  start,
  onTestFinished,
}) => {
  onTestFinished(() => plane.stop());
  const beds = await Promise.all([1, 2, 3, 4].map(() => start({ ...withDragonfly, running: false })));
  const relay = await startRelay();
  const runFor = (some: Bed[], until: string, flag: string) =>
    operatorOn(
      beds[0]!,
      ['run', `--watch-namespaces=${some.map((bed) => bed.namespace)}`, flag],
      until,
      relay.kubeconfig,
    );
  const metric = async ({ host }: { host: string }, name: string) =>
    Number(
      new RegExp(`^${name}\\S* (\\S+)`, 'm').exec(await (await fetch(`http://${host}/metrics`)).text())?.[1],
    );

  // Half of the fleet has leaders that come and go. The other half has one process, whose memory is watched.
  const candidate = () => runFor(beds.slice(0, 2), 'starting', '--lease=soak');
  const pair = await Promise.all([candidate(), candidate()]);
  const steady = await runFor(beds.slice(2), 'leading', '--no-leader-elect');
  let over = false;
  onTestFinished(() => {
    over = true;
  });
  // As the kubelet would, this starts a process again whenever it ends.
  const supervise = async (index: number) => {
    for (await pair[index]!.exited; !over; await pair[index]!.exited) pair[index] = await candidate();
  };
  for (const index of pair.keys()) void supervise(index).catch(console.error);
  const killLeader = async (signal: NodeJS.Signals) => {
    const leads = () =>
      Promise.all(pair.map((one) => metric(one, 'leader_election_master_status').catch(() => 0)));
    const index = (await leads()).indexOf(1);
    pair[index]?.child.kill(signal);
  };
  const recovering = new Set<Bed>();
  // The controller manager backs off for up to a minute, so restarts in a row can keep it from creating pods.
  const restartApiServer = async () => {
    await plane.restartApiServer();
    for (const bed of beds) recovering.add(bed);
    while (recovering.size > 0 && !over && Date.now() < end) await sleep(500);
  };
  const faults: Moves<[]> = {
    'leader kill': () => killLeader('SIGKILL'),
    'leader stop': () => killLeader('SIGTERM'),
    'API server restart': restartApiServer,
    'dropped watches': relay.cut,
  };

  await Promise.all(beds.map((bed) => seeded(bed, { replicas: 3 })));
  const end = Date.now() + MINUTES * 60_000;
  const tally: Record<string, number> = {};
  const memory: number[] = [];
  const pick = <Args extends unknown[]>(moves: Moves<Args>, where: string) => {
    const name = anyOf(Object.keys(moves));
    tally[name] = (tally[name] ?? 0) + 1;
    console.log(`${new Date().toISOString()} ${where}: ${name}`);
    return moves[name]!;
  };
  const repeat = async (round: () => Promise<unknown>) => {
    while (Date.now() < end) await round();
  };

  const use = (bed: Bed) =>
    repeat(async () => {
      const afterRestart = recovering.has(bed);
      const writer = await startWriter(bed);
      await pick(planned, bed.namespace)(bed);
      await settled(bed);
      await writer.expectNothingLost();
      const victim = anyOf(await persistently(bed, () => bed.list('Pod'))).metadata.name;
      const before = await persistently(bed, () => bed.get(`Pod/${victim}`));
      await pick(accidents, bed.namespace)(bed, victim);
      await persistently(
        bed,
        async () =>
          (await bed.get(`Pod/${victim}`)).metadata.resourceVersion !== before.metadata.resourceVersion,
      );
      await settled(bed);
      await expectSeedEverywhere(bed);
      if (afterRestart) recovering.delete(bed);
    });
  const disturb = repeat(async () => {
    await sleep(randomInt(10_000, 30_000));
    await pick(faults, 'cluster')();
  });
  const measure = repeat(async () => {
    await sleep(1000);
    const bytes = await beds[0]!.eventually(() => metric(steady, 'process_resident_memory_bytes'));
    memory.push(bytes / 2 ** 20);
  });
  await Promise.all([...beds.map(use), disturb, measure]);

  await Promise.all(beds.map(settled));
  const writes = (bed: Bed) => bed.writesDuring(() => sleep(15_000), { userAgent: 'keelson/' });
  // The last fault may have been a moment ago, so the quiet need not begin at once.
  const rests = (bed: Bed) => bed.eventually(async () => expect(await writes(bed)).toEqual([]), 120_000);
  await Promise.all(beds.map(rests));
  await Promise.all(beds.map(settled));
  const quarters = [0, 1, 2, 3].map((n) =>
    Math.max(...memory.slice((n * memory.length) / 4, ((n + 1) * memory.length) / 4)),
  );
  console.log(tally, `Peak MiB in each quarter: ${quarters.map(Math.round).join(', ')}`);
  expect(quarters[3]).toBeLessThan(quarters[1]! * 1.1);
});
