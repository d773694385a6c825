// Runs a three-pod Dragonfly in the sandbox, kills its master, and exits 0 only if the data survives.
import { execFile } from 'node:child_process';
import { createInterface } from 'node:readline';
import { promisify, styleText } from 'node:util';
import { createClient } from '@redis/client';
import { loadConnection } from '../src/kube/kubeconfig.ts';
import { readManifests } from '../src/kube/manifest.ts';
import { eventually } from '../src/sandbox/eventually.ts';
import { signalGroup, spawnOwned } from '../src/sandbox/process.ts';
import type { Spawned } from '../src/sandbox/program.ts';
import { type Live, User } from '../src/testing/user.ts';

const KEELSON = 'dist/keelson.js';
const EXAMPLE = 'examples/dragonfly.yaml';
const DATA = Array.from({ length: 1000 }, (_, index): [string, string] => [`key:${index}`, `value ${index}`]);

const started: Spawned[] = [];
const operatorLog: string[] = [];

function step(text: string): void {
  console.log(`\n${process.stdout.isTTY ? styleText('bold', text) : text}`);
}

/** Resolves to the path of its kubeconfig. */
async function startSandbox(): Promise<string> {
  const sandbox = spawnOwned(process.execPath, [KEELSON, 'sandbox', '-o', 'json'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  started.push(sandbox);
  let printed = '';
  for await (const line of createInterface({ input: sandbox.child.stdout as NodeJS.ReadableStream })) {
    printed += line;
    if (line === '}') return JSON.parse(printed).kubeconfig;
  }
  throw new Error('The sandbox did not start.');
}

function startOperator(kubeconfig: string): void {
  const operator = spawnOwned(process.execPath, [KEELSON, 'run', '--kubeconfig', kubeconfig], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  started.push(operator);
  for (const output of [operator.child.stdout, operator.child.stderr])
    output?.on('data', (text) => operatorLog.push(text));
}

/** Waits for the one pod that the Service selects to be another than `former`. */
function podBehindService(user: User, former?: Live): Promise<Live> {
  return eventually(async () => {
    const { selector } = (await user.get('Service/cache')).spec;
    const pods = await user.list(
      'Pod',
      Object.entries(selector)
        .map((pair) => pair.join('='))
        .join(','),
    );
    const [pod] = pods;
    if (pod && pods.length === 1 && pod.metadata.uid !== former?.metadata.uid) return pod;
    throw new Error(`The Service has no new master: it selects ${pods.length} pods.`);
  });
}

async function showOnceReady(user: User, kubeconfig: string, master: Live): Promise<void> {
  await eventually(async () => {
    const { status } = await user.get('Dragonfly/cache');
    const replicas = await user.list('Pod', 'role=replica');
    if (status?.phase === 'Ready' && status.master === master.metadata.name && replicas.length === 2) return;
    throw new Error(`The Dragonfly is not ready: ${JSON.stringify(status)}`);
  });
  const args = [KEELSON, 'status', '--no-objects', '--kubeconfig', kubeconfig];
  console.log((await promisify(execFile)(process.execPath, args)).stdout.trimEnd());
}

async function ask(pod: Live, ...command: string[]): Promise<unknown> {
  const client = createClient({ RESP: 2, socket: { host: pod.status.podIP, reconnectStrategy: false } });
  await client.on('error', () => {}).connect();
  return client.sendCommand(command).finally(() => client.destroy());
}

async function countKept(pod: Live): Promise<number> {
  const values = (await ask(pod, 'MGET', ...DATA.map(([key]) => key))) as string[];
  return DATA.filter(([, value], index) => values[index] === value).length;
}

async function tell(user: User, kubeconfig: string): Promise<void> {
  step(`2. Starting the operator, and creating ${EXAMPLE}`);
  startOperator(kubeconfig);
  await user.apply((await readManifests([EXAMPLE])).map(({ object }) => object));
  const first = await podBehindService(user);
  await showOnceReady(user, kubeconfig, first);

  step(`3. Writing ${DATA.length} keys to the master, ${first.metadata.name}`);
  await ask(first, 'MSET', ...DATA.flat());
  for (const replica of await user.list('Pod', 'role=replica')) {
    await eventually(async () => (await countKept(replica)) === DATA.length);
    console.log(`${replica.metadata.name} has them all.`);
  }

  step(`4. Killing ${first.metadata.name}, with no chance to save or hand over`);
  const killedAt = performance.now();
  await user.delete(first, { gracePeriodSeconds: 0 });
  const second = await podBehindService(user, first);
  console.log(
    `${second.metadata.name} is behind the Service after ${Math.round(performance.now() - killedAt)} ms.`,
  );
  await showOnceReady(user, kubeconfig, second);

  step('5. Reading the keys back');
  for (const pod of await user.list('Pod')) {
    const kept = await countKept(pod);
    console.log(`${pod.metadata.name} (${pod.metadata.labels?.role}) has ${kept} of ${DATA.length}.`);
    if (kept !== DATA.length) throw new Error('Data was lost.');
  }
}

try {
  step('1. Starting the sandbox: a real control plane, with Valkey standing in for Dragonfly');
  const kubeconfig = await startSandbox();
  const user = new User(await loadConnection({ kubeconfig }));
  await tell(user, kubeconfig).finally(() => user.close());
  step('The master failed over, and the data survived.');
  console.log(`
To keep a sandbox running for your own resources:

  node ${KEELSON} sandbox

It prints an export line. In other terminals, run that line, and then:

  node ${KEELSON} run
  kubectl apply -f ${EXAMPLE}
  node ${KEELSON} status -w`);
} catch (error) {
  console.error(`\n${operatorLog.join('')}\nThe demo failed: ${(error as Error).message}`);
  process.exitCode = 1;
} finally {
  for (const { child, exited } of started.reverse()) {
    signalGroup(child, 'SIGTERM');
    await exited;
  }
}
