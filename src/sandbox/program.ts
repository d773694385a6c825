import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Server } from 'node:net';
import type { V1Container } from '@kubernetes/client-node';
import type { Pod } from '../kube/kinds.ts';

/**
 * What the simulated node runs for a container. It is called for each start of the container, and resolves
 * to the exit code; throwing is exit code 1. What it opened through `container` is closed when it ends.
 */
export type PodProgram = (container: Container) => Promise<number>;

/**
 * Programs by image. A key matches every image whose name contains it, and the longest key wins. A container
 * that matches none runs as nothing: it is ready at once, and as an init container it succeeds at once.
 */
export type PodPrograms = Record<string, PodProgram>;

export interface Spawned {
  child: ChildProcess;
  /** The exit code, or 128 plus the signal's number. */
  exited: Promise<number>;
}

/** One run of one container. */
export interface Container {
  /** The pod as the node last saw it. */
  readonly pod: Pod;
  readonly spec: V1Container;
  /** The pod's own loopback address. Listen on it, never on all addresses. */
  readonly ip: string;
  /** With `$(NAME)` expanded. */
  readonly command: string[];
  readonly args: string[];
  /** From `env` and `envFrom`, with references resolved, and `HOSTNAME`. */
  readonly env: Record<string, string>;
  readonly restartCount: number;
  /** Aborts where a real container gets SIGTERM, and with `killed` at the latest. */
  readonly stopping: AbortSignal;
  /** Aborts when the container is dead: it crashed, outlived its grace period, or its program returned. */
  readonly killed: AbortSignal;
  /** True while a test has made the pod unreachable. A program should then send nothing of its own. */
  readonly frozen: boolean;

  /** Stands for the readiness probe. A container starts as not ready. */
  setReady(ready: boolean): void;
  /** Where a path of the container is on this machine. Outside a volume, it lasts for this run only. */
  hostPath(path: string): string;
  /** Called after the files of a mounted ConfigMap or Secret have changed. */
  onFilesChanged(listener: () => void): void;
  /** The addresses of the pods behind a Service's or a pod's DNS name, now. An address stands for itself. */
  resolve(name: string): string[];
  /** Serves a TCP, TLS or HTTP server at the pod's address. It freezes and dies with the container. */
  listen(server: Server, port: number): Promise<void>;
  /** Starts a real process, which freezes and dies with the container. Its output goes to the log. */
  spawn(command: string, args: string[], options?: Pick<SpawnOptions, 'cwd' | 'env'>): Spawned;
  /** Resolves when `stopping` aborts. */
  untilStopping(): Promise<void>;
  /** Adds to the container's log, which a failed test prints. */
  log(line: string): void;
}
