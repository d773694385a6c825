import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { POD_ENV } from '../src/cli/install/objects.ts';
import { crdsOf } from '../src/engine/schema/crd.ts';
import { Client } from '../src/kube/client.ts';
import { operators } from '../src/operators/index.ts';
import { connectionTo } from '../src/sandbox/access.ts';
import { AuditLog, type Write } from '../src/sandbox/audit.ts';
import { ControlPlane } from '../src/sandbox/control-plane.ts';
import { auditPolicy } from '../src/sandbox/control-plane-flags.ts';
import { SimulatedNode } from '../src/sandbox/node/node.ts';
import { Storage } from '../src/sandbox/node/storage.ts';
import { scratchFolder, signalGroup, spawnOwned } from '../src/sandbox/process.ts';
import type { PodPrograms, Spawned } from '../src/sandbox/program.ts';
import { User } from '../src/testing/user.ts';
import { type Image, loadImage } from '../test/support/real-node/image.ts';
import { startRealNode } from '../test/support/real-node/start.ts';
import type { Contender } from './case.ts';

const PATIENCE_MS = 30 * 60_000;
const CPU_WINDOW_S = 30;
const OWN_AGENTS = /^(?:test-user|sandbox|kube)/;

/** Peers run without an election too. */
export const keelson: Contender = { name: 'keelson', command: 'node dist/keelson.js run --no-leader-elect' };

/** A contender's process. */
export class Running {
  readonly startedAt = Date.now();
  readonly #spawned: Spawned;
  #exitCode: number | undefined;
  #stopped = false;

  constructor({ command }: Contender, kubeconfig: string, log: string) {
    const output = openSync(log, 'a');
    const env = { ...process.env, ...POD_ENV, KUBECONFIG: kubeconfig };
    this.#spawned = spawnOwned('sh', ['-c', `exec ${command}`], { env, stdio: ['ignore', output, output] });
    void this.#spawned.exited.then((code) => (this.#exitCode = code));
  }

  get crashed(): boolean {
    return this.#exitCode !== undefined && !this.#stopped;
  }

  get peakMiB(): number {
    return Number(/VmHWM:\s+(\d+)/.exec(this.#read('status'))?.[1]) / 1024;
  }

  get cpuSeconds(): number {
    const [user, system] = this.#read('stat').split(') ')[1]?.split(' ').slice(11, 13) ?? [];
    return (Number(user) + Number(system)) / 100;
  }

  /** The share of one core that it uses over the next while. */
  async cpuPercent(): Promise<number> {
    const before = this.cpuSeconds;
    await sleep(CPU_WINDOW_S * 1000);
    return (100 * (this.cpuSeconds - before)) / CPU_WINDOW_S;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    if (this.#exitCode === undefined) signalGroup(this.#spawned.child, 'SIGKILL');
    await this.#spawned.exited;
  }

  #read(file: string): string {
    return readFileSync(`/proc/${this.#spawned.child.pid}/${file}`, 'utf8');
  }
}

export interface LabOptions {
  /** With these, a simulated node runs pods; `{}` runs them as nothing. Without, no pod is ever created. */
  programs?: PodPrograms;
}

/** A fresh control plane for one measurement, in whose default namespace it acts as the user. */
export class Lab extends User {
  readonly plane: ControlPlane;
  readonly node: SimulatedNode | undefined;
  readonly #audit: AuditLog;
  readonly #running: Running[] = [];

  static async use<T>({ programs }: LabOptions, work: (lab: Lab) => Promise<T>): Promise<T> {
    const scratch = scratchFolder();
    const policy = join(scratch.path, 'policy.json');
    const reads = {
      level: 'Metadata',
      verbs: ['get'],
      resources: ['', 'apps', 'policy', 'networking.k8s.io', ...operators.map(({ api }) => api.group)].map(
        (group) => ({ group }),
      ),
    };
    writeFileSync(policy, JSON.stringify({ ...auditPolicy, rules: [...auditPolicy.rules, reads] }));
    const plane = await ControlPlane.start({
      crds: crdsOf(operators),
      apiServerFlags: { 'audit-policy-file': policy },
      controllers: programs ? [] : ['-statefulset', '-disruption'],
    });
    const lab = new Lab(plane, programs && (await SimulatedNode.start(plane.access, { programs })));
    try {
      return await work(lab);
    } finally {
      await lab.close();
      await scratch.remove();
    }
  }

  /** For a case that sets `realNode`. */
  static async onRealNode<T>(images: Image[], work: (lab: Lab) => Promise<T>): Promise<T> {
    const { plane, stop } = await startRealNode();
    await Promise.all(images.map(loadImage));
    const lab = new Lab(plane, undefined);
    const end = new AbortController();
    const provisioner = new Client(connectionTo(plane.access), {
      userAgent: 'sandbox-node',
      fieldManager: 'provisioner',
    });
    new Storage(provisioner, { folder: join(plane.access.folder, 'volumes'), signal: end.signal });
    try {
      return await work(lab);
    } finally {
      end.abort();
      await lab.close();
      await stop();
    }
  }

  private constructor(plane: ControlPlane, node: SimulatedNode | undefined) {
    super(connectionTo(plane.access));
    this.plane = plane;
    this.node = node;
    this.#audit = new AuditLog(plane.access);
  }

  start(contender: Contender): Running {
    const running = new Running(contender, this.plane.kubeconfig, this.#log);
    this.#running.push(running);
    return running;
  }

  /** The contenders' writes and single reads (verb `get`), from the audit log. */
  async requests(): Promise<(Omit<Write, 'verb'> & { verb: Write['verb'] | 'get' })[]> {
    return (await this.#audit.writes()).filter(({ userAgent }) => !OWN_AGENTS.test(userAgent));
  }

  async writes(): ReturnType<Lab['requests']> {
    return (await this.requests()).filter(({ verb }) => verb !== 'get');
  }

  /** Polls until `check` gives something, and fails at once if a contender has died. */
  async until<T>(
    what: string,
    check: () => T | Promise<T>,
    everyMs = 250,
  ): Promise<Exclude<NonNullable<T>, false>> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(everyMs)) {
      const result = await check();
      if (result) return result as Exclude<NonNullable<T>, false>;
      if (Date.now() < deadline && !this.#running.some(({ crashed }) => crashed)) continue;
      throw new Error(
        `Gave up waiting for ${what}. The operator's log ends:\n${readFileSync(this.#log, 'utf8').slice(-3000)}`,
      );
    }
  }

  /** Waits until a contender has written nothing for `ms`. */
  async quiet(ms = 3000): Promise<void> {
    let before = -1;
    await this.until(
      'the writes to end',
      async () => {
        const seen = before;
        before = (await this.writes()).length;
        return seen === before;
      },
      ms,
    );
  }

  override async close(): Promise<void> {
    await Promise.all(this.#running.map((running) => running.stop()));
    await this.node?.stop();
    await super.close();
    await this.plane.stop();
  }

  get #log(): string {
    return join(this.plane.access.folder, 'contender.log');
  }
}
