import { randomUUID } from 'node:crypto';
import type { V1Container } from '@kubernetes/client-node';
import { backoff } from '../../kube/backoff.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Pod } from '../../kube/kinds.ts';
import type { PodPrograms } from '../program.ts';
import { ContainerRun } from './container-run.ts';
import { environmentOf } from './environment.ts';
import { canPull, programFor } from './images.ts';
import { pause, persist } from './passes.ts';
import { type ContainerReport, timestamp } from './pod-status.ts';
import type { Sources } from './sources.ts';

export interface SlotHost {
  pod(): Pod;
  programs: PodPrograms;
  sources: Sources;
  /** Aborts when the pod is to start nothing more. */
  ending: AbortSignal;
  mount(container: V1Container, env: Record<string, string>, id: string): (path: string) => string;
  resolve(name: string): string[];
  log(line: string): void;
  changed(): void;
  /** Resolves once the node has seen every change made to the pod so far. */
  catchUp(): Promise<void>;
  frozen(): boolean;
}

/** A container that ran for this long is restarted without back-off. */
const STABLE_MS = 2000;

/** One container of a pod, through all its restarts. */
export class ContainerSlot implements ContainerReport {
  readonly role: ContainerReport['role'];
  readonly status: ContainerReport['status'];
  current?: ContainerRun;
  readonly #host: SlotHost;

  constructor({ name, image = '' }: V1Container, role: ContainerReport['role'], host: SlotHost) {
    this.role = role;
    this.#host = host;
    const state = { waiting: { reason: 'ContainerCreating' } };
    this.status = { name, image, imageID: '', ready: false, started: false, restartCount: 0, state };
  }

  get spec(): V1Container {
    const { initContainers = [], containers } = this.#host.pod().spec;
    return [...initContainers, ...containers].find(({ name }) => name === this.status.name) as V1Container;
  }

  /** Runs the container as the restart policy says, and resolves to whether it ended well. */
  async run(): Promise<boolean> {
    const { ending } = this.#host;
    for (let starts = 0, crashes = 0; ; starts++) {
      const env = await persist(ending, () => this.#prepare());
      if (!env || ending.aborted) return false;
      const began = Date.now();
      const exitCode = await this.#runOnce(env, starts);
      if (ending.aborted || !this.#restartsAfter(exitCode)) return exitCode === 0;
      crashes = Date.now() - began > STABLE_MS ? 0 : crashes + 1;
      this.status.lastState = this.status.state;
      // Proxies drop a pod sooner than a kubelet restarts it. This node is both, and its watch may lag.
      await persist(ending, this.#host.catchUp);
      if (crashes < 2) continue;
      this.wait('CrashLoopBackOff', `back-off restarting failed container ${this.status.name}`);
      await pause(backoff(crashes, 100, 10_000), ending);
    }
  }

  wait(reason: string, message?: string): void {
    this.#set({ state: { waiting: { reason, message } } });
  }

  async #prepare(): Promise<Record<string, string>> {
    const { image = '' } = this.spec;
    try {
      if (!canPull(image)) throw new Error(`Back-off pulling image "${image}"`);
      return await environmentOf(this.spec, this.#host.sources);
    } catch (error) {
      this.wait(canPull(image) ? 'CreateContainerConfigError' : 'ImagePullBackOff', messageOf(error));
      throw error;
    }
  }

  async #runOnce(env: Record<string, string>, restartCount: number): Promise<number> {
    const { spec } = this;
    const { image = '' } = spec;
    const { pod, programs, mount, resolve, log } = this.#host;
    const id = randomUUID();
    const containerID = `sandbox://${id}`;
    const startedAt = timestamp();
    this.#set({ image, containerID, restartCount, started: true, state: { running: { startedAt } } });
    this.current = new ContainerRun(spec, env, restartCount, {
      pod,
      resolve,
      mount: () => mount(spec, env, id),
      log: (line) => log(`[${spec.name}] ${line}`),
      setReady: (ready) => {
        if (ready !== this.status.ready) this.#set({ ready });
      },
    });
    this.current.setFrozen(this.#host.frozen());
    const finishes = this.role === 'init' || pod().metadata.ownerReferences?.[0]?.kind === 'Job';
    const exitCode = await this.current.run(programFor(image, programs, finishes));
    const reason = exitCode === 0 ? 'Completed' : 'Error';
    const terminated = { exitCode, reason, containerID, startedAt, finishedAt: timestamp() };
    this.#set({ ready: this.role === 'init' && exitCode === 0, started: false, state: { terminated } });
    return exitCode;
  }

  #restartsAfter(exitCode: number): boolean {
    const { restartPolicy } = this.#host.pod().spec;
    if (this.role === 'sidecar' || this.spec.image !== this.status.image) return true;
    if (restartPolicy === 'Never') return false;
    return exitCode !== 0 || (restartPolicy === 'Always' && this.role === 'main');
  }

  #set(fields: Partial<ContainerReport['status']>): void {
    Object.assign(this.status, fields);
    this.#host.changed();
  }
}
