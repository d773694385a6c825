import { kinds } from '../src/kube/kinds.ts';
import { dragonflyStandIn } from '../src/sandbox/dragonfly/program.ts';
import { Caller } from '../src/sandbox/dragonfly/resp.ts';
import type { Live } from '../src/testing/user.ts';
import { DRAGONFLY } from '../test/support/real-node/images.ts';
import { type Figures, median, percentile } from './case.ts';
import { dragonflyNamed } from './dragonflies.ts';
import type { Lab, LabOptions } from './lab.ts';

/** Pods of this image run the stand-in, and all others run nothing. */
const image = DRAGONFLY;
export const withServers: LabOptions = { programs: { [image]: dragonflyStandIn } };

async function ask(pod: Live, ...command: string[]): Promise<string> {
  const caller = await Caller.open({ host: pod.status.podIP, port: 9999, timeout: 5000 });
  return String(await caller.call(...command).finally(() => caller.socket.destroy()));
}

/** Waits until three pods that pass `wanted` have their roles and the data, and resolves to the master. */
export function inSync(lab: Lab, name: string, wanted = (_: Live): boolean => true): Promise<Live> {
  const check = async (): Promise<Live | undefined> => {
    const pods = (await lab.list('Pod', `app=${name}`)).filter(
      (pod) => !pod.metadata.deletionTimestamp && wanted(pod),
    );
    const [[master], replicas = []] = ['master', 'replica'].map((role) =>
      pods.filter((pod) => pod.metadata.labels?.role === role),
    ) as [Live[], Live[]];
    if (!master || replicas.length < 2) return undefined;
    const synced = new RegExp(
      `master_host:${master.status.podIP}\\s.*link_status:up.*slave_repl_offset`,
      's',
    );
    for (const replica of replicas)
      if (!synced.test(await ask(replica, 'INFO', 'replication'))) return undefined;
    return master;
  };
  return lab.until(`${name} to be in sync`, () => check().catch(() => undefined), 50);
}

export async function createServing(lab: Lab, name: string): Promise<void> {
  // No real pod is ready before an operator has written its first status, and a peer may hang if one is.
  const release = lab.node?.holdUnready(({ metadata }) => metadata.labels?.app === name);
  const resource = await lab.create(dragonflyNamed(name, { image, imagePullPolicy: 'Never', resources: {} }));
  await lab.until(`a status for ${name}`, async () => (await lab.get(resource)).status?.phase);
  release?.();
  await ask(await inSync(lab, name), 'SET', 'seed', 'kept');
  // Replication is asynchronous, so a master that is killed at once would take the write with it.
  for (const pod of await lab.list('Pod', `app=${name}`))
    await lab.until('the replicas to have it', async () => (await ask(pod, 'GET', 'seed')) === 'kept', 20);
}

export async function verifyData(master: Live): Promise<void> {
  if ((await ask(master, 'GET', 'seed')) !== 'kept')
    throw new Error(`${master.metadata.name} leads without the data.`);
}

async function timeFailover(lab: Lab, name: string): Promise<number> {
  const master = await inSync(lab, name);
  const { namespace } = lab;
  const options = {
    namespace,
    labelSelector: `app=${name},role=master`,
    signal: AbortSignal.timeout(120_000),
  };
  const { resourceVersion } = (await lab.client.pages(kinds.Pod, options).next()).value;
  const killedAt = performance.now();
  await lab.delete(master, { gracePeriodSeconds: 0 });
  for await (const { type, object } of lab.client.watch(kinds.Pod, resourceVersion, options)) {
    if (type !== 'ADDED') continue;
    const ms = performance.now() - killedAt;
    await verifyData(object);
    return ms;
  }
  throw new Error(`${name} got no new master.`);
}

/** Kills the master `count` times, and times each until another pod has its label. */
export async function timeFailovers(lab: Lab, name: string, count: number): Promise<Figures> {
  const samples: number[] = [];
  while (samples.length < count) samples.push(await timeFailover(lab, name));
  return { 'median, ms': median(samples), '99th percentile, ms': percentile(samples, 0.99) };
}

/** Changes a flag `count` times, and times each until all three pods have it and are in sync. */
export async function timeRollouts(lab: Lab, count: number): Promise<Figures> {
  await createServing(lab, 'cache');
  const samples: number[] = [];
  while (samples.length < count) {
    await lab.until(
      'the phase Ready',
      async () => (await lab.get('Dragonfly/cache')).status.phase === 'Ready',
    );
    const flag = `--maxmemory=${samples.length + 1}gb`;
    const changedAt = performance.now();
    await lab.patch('Dragonfly/cache', { spec: { args: [flag] } });
    const master = await inSync(lab, 'cache', (pod) => pod.spec.containers[0].args.includes(flag));
    samples.push((performance.now() - changedAt) / 1000);
    await verifyData(master);
  }
  return { 'median, s': median(samples), 'slowest, s': Math.max(...samples) };
}
