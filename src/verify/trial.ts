import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '../kube/errors.ts';
import { kinds } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import { writeKubeconfig } from '../sandbox/access.ts';
import { Admission } from '../sandbox/admission.ts';
import { Activity } from './activity.ts';
import type { Cluster, Tenancy } from './cluster.ts';
import { OperatorExited, OperatorProcess } from './process.ts';
import { ApiProxy } from './proxy/proxy.ts';
import { type Faults, Traffic } from './proxy/traffic.ts';
import type { Entry, Exchange } from './result.ts';
import { patchBetween } from './spec/path.ts';
import { describeChange } from './spec/stories.ts';
import { changedFacts, operatorsFacts, type State, stateOf } from './state.ts';
import type { Subject } from './subject.ts';

export interface TrialOptions {
  cluster: Cluster;
  subject: Subject;
  command: string[];
  patienceMs: number;
}

export interface Settling {
  /** What should hold once things are quiet. */
  until?(): boolean;
  /** Ends the wait as soon as it holds, quiet or not. */
  atOnce?(): boolean;
  /** How long without progress counts as quiet. */
  quietMs?: number;
  /** How long without progress ends the wait although `until` does not hold. */
  giveUpMs?: number;
}

/** Something new kept happening. */
export class Restless extends Error {}

const POLL_MS = 40;
/** Long enough for a command that compiles the operator first. */
const START_MS = 120_000;
const PATIENCES_TO_SETTLE = 20;
const LONGEST_TIMELINE = 20_000;

/** From 1 to 4. On a machine with far more work than cores, a silent operator may only be waiting its turn. */
function overload(): number {
  return Math.min(Math.max((loadavg()[0] ?? 0) / (4 * availableParallelism()), 1), 4);
}

/** One operator process, in a namespace of its own, behind a proxy of its own. */
export class Trial {
  readonly namespace: string;
  /** The resource under test, as objects are named in a state and a timeline. */
  readonly resource: string;
  readonly timeline: Entry[] = [];
  readonly activity = new Activity();
  readonly traffic: Traffic;
  readonly faults: Faults = {};
  readonly admission: Admission;
  readonly #options: TrialOptions;
  readonly #proxy: ApiProxy;
  readonly #began = performance.now();
  #kubeconfig = '';
  #tenancy?: Tenancy;
  #releasePods?: () => void;
  #process?: OperatorProcess;
  #spec?: unknown;
  #state?: { of: KubeObject[]; is: State };

  /** Gives `use` a new trial, and clears it away afterwards. */
  static async run<T>(options: TrialOptions, use: (trial: Trial) => Promise<T>): Promise<T> {
    const trial = new Trial(options);
    try {
      await trial.#open();
      return await use(trial);
    } finally {
      await trial.#close();
    }
  }

  private constructor(options: TrialOptions) {
    const { cluster, subject } = options;
    const { activity, faults } = this;
    const namespace = cluster.nextNamespace();
    const record = (request: Omit<Exchange, 'type' | 'at'>): Exchange => {
      const exchange: Exchange = { type: 'request', at: this.#now(), ...request };
      if (this.timeline.length < LONGEST_TIMELINE) this.timeline.push(exchange);
      return exchange;
    };
    this.#options = options;
    this.namespace = namespace;
    this.resource = subject.object;
    this.admission = new Admission(cluster.access, cluster.client, namespace);
    this.traffic = new Traffic({
      namespace,
      cacheOf: (call) => cluster.cacheOf(call),
      activity,
      faults,
      record,
    });
    this.#proxy = new ApiProxy({ ...cluster.proxying, interceptor: this.traffic });
  }

  get process(): OperatorProcess {
    if (!this.#process) throw new Error('The operator has not been started.');
    return this.#process;
  }

  note(text: string): void {
    this.timeline.push({ type: 'action', at: this.#now(), text });
  }

  /** A function that gives the timeline from now on. */
  mark(): () => Entry[] {
    const { length } = this.timeline;
    return () => this.timeline.slice(length);
  }

  /** Creates the resource with this spec, or changes it, as its user. */
  async apply(spec: unknown): Promise<void> {
    const { cluster, subject } = this.#options;
    const change = describeChange(this.#spec ?? subject.spec, spec);
    this.note(this.#spec ? change : [`Created ${this.resource}`, change].filter(Boolean).join('; '));
    // A patch, because server-side apply cannot remove a field that the operator has written back.
    const live = this.objects().get(this.resource);
    const sent = live
      ? cluster.patch(live, { spec: patchBetween(this.#spec, spec) })
      : this.#create(spec, false);
    this.#spec = spec;
    this.activity.reset();
    await this.activity.during(sent);
  }

  /** Why the API server would not take this spec, if it would not. */
  async rejectionOf(spec: unknown): Promise<string | undefined> {
    try {
      await this.#create(spec, true);
      return undefined;
    } catch (error) {
      // Server-side apply answers 500 to a field that the schema does not declare.
      if (hasCode(error, 400, 422, 500)) return messageOf(error);
      throw error;
    }
  }

  /** Starts the operator, and resolves at its first request. */
  async start(): Promise<void> {
    const { requests } = this.traffic;
    const env = { KUBECONFIG: this.#kubeconfig, KEELSON_VERIFY_NAMESPACE: this.namespace };
    this.#process = new OperatorProcess(this.#options.command, env);
    for (
      const deadline = Date.now() + START_MS;
      this.traffic.requests === requests;
      await this.wait(POLL_MS)
    ) {
      if (Date.now() > deadline) throw new Error('The operator made no request. Does it use KUBECONFIG?');
    }
    this.activity.reset();
  }

  async restart(): Promise<void> {
    await this.#kill();
    this.note('Restarted the operator');
    await this.start();
  }

  /** Throws if the operator has exited meanwhile. */
  async wait(ms: number): Promise<void> {
    await sleep(ms);
    if (this.#process?.exitStatus !== undefined) throw new OperatorExited(this.#process);
  }

  /** Waits for progress to end, and resolves to whether a condition held. Success is quick, failure patient. */
  async settle({ until = () => true, atOnce, ...times }: Settling = {}): Promise<boolean> {
    const { patienceMs } = this.#options;
    const { quietMs = patienceMs / 12, giveUpMs = patienceMs } = times;
    const limitMs = PATIENCES_TO_SETTLE * patienceMs;
    for (const began = Date.now(); Date.now() - began < limitMs * overload();) {
      await this.wait(POLL_MS);
      if (this.activity.idleMs >= patienceMs / 24) this.#letPodsStart();
      const { idleMs } = this.activity;
      if (atOnce?.() || (idleMs >= Math.min(quietMs, giveUpMs) && until())) return true;
      if (idleMs >= giveUpMs * overload()) return false;
    }
    throw new Restless(`Something new was still happening after ${limitMs / 1000} s.`);
  }

  objects(): Map<string, KubeObject> {
    return this.#options.cluster.observer.objectsIn(this.namespace);
  }

  state(): State {
    const objects = [...this.objects()];
    const of = objects.map(([, object]) => object);
    const held = this.#state;
    if (held?.of.length === of.length && held.of.every((object, index) => object === of[index]))
      return held.is;
    const is = stateOf(
      objects.map(([name, object]) => [name, operatorsFacts(object, name === this.resource)]),
    );
    this.#state = { of, is };
    return is;
  }

  /** No real pod is ready within the operator's first pass, so the first pods here wait for that to end. */
  #letPodsStart(): void {
    if (!this.#releasePods || !this.state().has('pods/* exists')) return;
    this.#releasePods();
    this.#releasePods = undefined;
    this.activity.touch();
  }

  async #open(): Promise<void> {
    const { cluster, subject } = this.#options;
    const { namespace } = this;
    const access = { ...cluster.access, server: await this.#proxy.listen() };
    this.#kubeconfig = writeKubeconfig(join(access.folder, `${namespace}.kubeconfig`), access, { namespace });
    this.#tenancy = await cluster.enter(namespace, subject.companions, (name, now, before) => {
      for (const path of changedFacts(before, now, name === this.resource)) {
        this.activity.fieldChanged(`${name} ${path}`);
      }
    });
    this.#releasePods = this.#tenancy.node.holdUnready(() => true);
  }

  async #close(): Promise<void> {
    await this.#kill();
    this.#proxy.close();
    await this.admission.stop();
    await this.#tenancy?.leave();
  }

  /** Also gives up its leases, so that the next process need not wait for them to run out. */
  async #kill(): Promise<void> {
    await this.#process?.kill();
    const { client } = this.#options.cluster;
    for (const { metadata } of this.traffic.leases.values()) await client.delete(kinds.Lease, metadata);
    this.traffic.leases.clear();
  }

  #create(spec: unknown, dryRun: boolean): Promise<KubeObject> {
    const { cluster, subject } = this.#options;
    return cluster.apply(this.namespace, { ...subject.resource, spec }, dryRun);
  }

  #now(): number {
    return Math.round(performance.now() - this.#began);
  }
}
