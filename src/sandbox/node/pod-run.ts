import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { versionOf } from '../../kube/cache.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { kinds, type Pod } from '../../kube/kinds.ts';
import type { PodPrograms } from '../program.ts';
import type { ContainerRun } from './container-run.ts';
import { ContainerSlot, type SlotHost } from './container-slot.ts';
import { aborted, Passes, pause, persist } from './passes.ts';
import { podStatus, timestamp } from './pod-status.ts';
import { schedule } from './scheduler.ts';
import { Sources } from './sources.ts';
import type { Storage } from './storage.ts';
import { Volumes } from './volumes.ts';

/** What a pod needs from its node. */
export interface PodHost {
  name: string;
  client: Client;
  storage: Storage;
  folder: string;
  programs: PodPrograms;
  nextAddress(): Promise<string>;
  resolve(name: string, namespace: string): string[];
  holdsUnready(pod: Pod): boolean;
  log(pod: Pod, line: string): void;
}

/** One pod, from scheduling to deletion. */
export class PodRun {
  /** Resolves once the pod is gone and nothing of it is left. */
  readonly finished: Promise<void>;
  readonly volumes: Volumes;
  readonly #host: PodHost;
  readonly #folder: string;
  readonly #slots: ContainerSlot[];
  readonly #ending = new AbortController();
  readonly #gone = new AbortController();
  readonly #passes = new Passes(this.#gone.signal);
  #pod: Pod;
  /** Status fields that do not follow from the containers. Empty until the pod is scheduled. */
  #facts: Pod['status'];
  #reported?: string;
  #ended = false;
  #frozen = false;
  #hanging = false;
  #graceTimer?: NodeJS.Timeout;

  constructor(pod: Pod, host: PodHost) {
    const { namespace = '', uid = '' } = pod.metadata;
    this.#pod = pod;
    this.#host = host;
    this.#folder = join(host.folder, uid);
    const current = (): Pod => ({ ...this.#pod, status: { ...this.#pod.status, ...this.#facts } });
    const sources = new Sources(host.client, current);
    this.volumes = new Volumes(pod.spec.volumes ?? [], join(this.#folder, 'volumes'), sources, (name) =>
      host.storage.pathOf({ namespace, name }),
    );
    const slotHost: SlotHost = {
      pod: current,
      programs: host.programs,
      sources,
      ending: this.#ending.signal,
      mount: (container, env, id) => this.volumes.mount(container, env, join(this.#folder, id)),
      resolve: (name) => host.resolve(name, namespace),
      log: (line) => host.log(pod, line),
      changed: () => this.#report(),
      catchUp: () => this.#catchUp(),
      frozen: () => this.#frozen,
    };
    this.#slots = [
      ...(pod.spec.initContainers ?? []).map(
        (spec) => new ContainerSlot(spec, spec.restartPolicy === 'Always' ? 'sidecar' : 'init', slotHost),
      ),
      ...pod.spec.containers.map((spec) => new ContainerSlot(spec, 'main', slotHost)),
    ];
    this.finished = this.#live();
    this.update();
  }

  /** Acts on the pod as it is now. */
  update(pod: Pod = this.#pod): void {
    this.#pod = pod;
    if (this.#frozen) return;
    if (pod.metadata.deletionTimestamp && !this.#hanging) this.#terminate();
    for (const { current, spec } of this.#slots) if (current?.spec.image !== spec.image) current?.stop();
    this.#report();
  }

  refreshFiles(): void {
    void this.#passes.request('files', async () => {
      if (!this.#frozen && (await this.volumes.load())) for (const run of this.#runs()) run.filesChanged();
    });
  }

  /** Kills a container, by default the first, as if its process had died. */
  crash(name: string | undefined = this.#pod.spec.containers[0]?.name): void {
    const run = this.#runs().find(({ spec, killed }) => spec.name === name && !killed.aborted);
    if (!run) throw new Error(`Pod ${this.#pod.metadata.name} has no running container ${name}.`);
    run.kill();
  }

  fail(): void {
    this.#facts = { ...this.#facts, reason: 'Evicted', message: 'The node was low on memory.' };
    this.#kill();
  }

  setFrozen(frozen: boolean): void {
    this.#frozen = frozen;
    for (const run of this.#runs()) run.setFrozen(frozen);
    this.update();
    this.refreshFiles();
  }

  setHanging(hanging: boolean): void {
    this.#hanging = hanging;
    this.update();
  }

  /** The pod's object is gone, or the node is stopping. */
  discard(): void {
    this.#gone.abort();
    this.#kill();
  }

  async #live(): Promise<void> {
    const ending = this.#ending.signal;
    await schedule(() => this.#pod, this.#host, ending);
    const podIP = await persist(ending, this.#host.nextAddress);
    this.#facts = { ...this.#facts, podIP, hostIP: '127.0.0.1', startTime: timestamp() };
    await persist(
      ending,
      () => this.volumes.load(),
      (error) => {
        for (const slot of this.#slots) slot.wait('ContainerCreating', messageOf(error));
      },
    );
    await this.#runContainers();
    this.#ended = true;
    this.#report();
    await aborted(this.#gone.signal);
    clearTimeout(this.#graceTimer);
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async #runContainers(): Promise<void> {
    const running = { sidecar: [] as Promise<boolean>[], main: [] as Promise<boolean>[] };
    for (const slot of this.#slots) {
      if (slot.role !== 'init') running[slot.role].push(slot.run());
      else if (!(await slot.run())) break;
    }
    await Promise.all(running.main);
    this.#terminate();
    await Promise.all(running.sidecar);
  }

  async #catchUp(): Promise<void> {
    const { signal } = this.#ending;
    const now = await this.#host.client.get(kinds.Pod, this.#pod.metadata);
    while (now && !signal.aborted && versionOf(this.#pod) < versionOf(now)) await pause(5, signal);
  }

  #terminate(): void {
    if (this.#ending.signal.aborted) return;
    const { deletionGracePeriodSeconds } = this.#pod.metadata as { deletionGracePeriodSeconds?: number };
    const seconds = deletionGracePeriodSeconds ?? this.#pod.spec.terminationGracePeriodSeconds ?? 0;
    this.#ending.abort();
    this.#graceTimer = setTimeout(() => this.#kill(), seconds * 1000);
    for (const run of this.#runs()) run.stop();
  }

  #kill(): void {
    this.#ending.abort();
    for (const run of this.#runs()) run.kill();
  }

  #runs(): ContainerRun[] {
    return this.#slots.flatMap(({ current }) => current ?? []);
  }

  #report(): void {
    void this.#passes.request('status', () =>
      this.#writeStatus().catch((error) => {
        if (!hasCode(error, 404, 409))
          this.#host.log(this.#pod, `cannot report the status: ${messageOf(error)}`);
        throw error;
      }),
    );
  }

  async #writeStatus(): Promise<void> {
    if (!this.#facts || this.#frozen) return;
    const { client } = this.#host;
    const { metadata } = this.#pod;
    const { uid } = metadata;
    const ended = this.#ended;
    const held = this.#host.holdsUnready(this.#pod);
    const containers = this.#slots.map(({ role, status }) => ({
      role,
      status: { ...status, ready: status.ready && !held },
    }));
    // Kubernetes 1.29 deletes a StatefulSet's finished pod once more, by name, and at this node's speed often hits
    // its successor. So a pod that is being deleted keeps its phase.
    const finished = ended && !metadata.deletionTimestamp;
    const status = { ...this.#facts, ...podStatus(this.#pod, containers, finished) };
    const digest = JSON.stringify(status, (key, value) => (key === 'lastTransitionTime' ? undefined : value));
    if (digest !== this.#reported) {
      await client.patch(
        kinds.Pod,
        metadata,
        { metadata: { uid }, status },
        { subresource: 'status', strategic: true },
      );
      this.#reported = digest;
    }
    if (ended && metadata.deletionTimestamp && !this.#hanging) {
      await client.delete(kinds.Pod, metadata, { gracePeriodSeconds: 0, preconditions: { uid } });
    }
  }
}
