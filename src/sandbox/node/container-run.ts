import type { SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { V1Container } from '@kubernetes/client-node';
import type { Pod } from '../../kube/kinds.ts';
import { signalGroup, spawnOwned } from '../process.ts';
import type { Container, PodProgram, Spawned } from '../program.ts';
import { expand } from './environment.ts';
import { aborted } from './passes.ts';

/** What a container needs from its pod. */
export interface ContainerHost {
  pod(): Pod;
  mount(): (path: string) => string;
  resolve(name: string): string[];
  log(line: string): void;
  setReady(ready: boolean): void;
}

const KILLED = 137;

/** One run of a container, with the sockets and processes that its program opened. */
export class ContainerRun implements Container {
  readonly spec: V1Container;
  readonly env: Record<string, string>;
  readonly command: string[];
  readonly args: string[];
  readonly restartCount: number;
  frozen = false;
  readonly #host: ContainerHost;
  readonly #stop = new AbortController();
  readonly #kill = new AbortController();
  readonly stopping: AbortSignal = this.#stop.signal;
  readonly killed: AbortSignal = this.#kill.signal;
  readonly #listeners: Server[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #processes = new Set<Spawned>();
  readonly #onThaw: (() => void)[] = [];
  readonly #onFilesChanged: (() => void)[] = [];
  #mapPath?: (path: string) => string;

  constructor(spec: V1Container, env: Record<string, string>, restartCount: number, host: ContainerHost) {
    this.spec = spec;
    this.env = env;
    this.command = (spec.command ?? []).map((word) => expand(word, env));
    this.args = (spec.args ?? []).map((word) => expand(word, env));
    this.restartCount = restartCount;
    this.#host = host;
  }

  get pod(): Pod {
    return this.#host.pod();
  }

  get ip(): string {
    return this.pod.status?.podIP ?? '';
  }

  // These are bound, so that a program can destructure its container.
  readonly setReady = (ready: boolean): void => {
    if (!this.killed.aborted) this.#host.setReady(ready);
  };
  readonly hostPath = (path: string): string => {
    this.#mapPath ??= this.#host.mount();
    return this.#mapPath(path);
  };
  readonly onFilesChanged = (listener: () => void): void => void this.#onFilesChanged.push(listener);
  readonly resolve = (name: string): string[] => this.#host.resolve(name);
  readonly untilStopping = (): Promise<void> => aborted(this.stopping);
  readonly log = (line: string): void => this.#host.log(line);

  readonly listen = async (server: Server, port: number): Promise<void> => {
    this.killed.throwIfAborted();
    const listener = createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
      this.#sockets.add(socket);
      socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
      const accept = (): void => {
        server.emit('connection', socket);
        socket.resume();
      };
      if (this.frozen) this.#onThaw.push(accept);
      else accept();
    });
    this.#listeners.push(listener);
    await once(listener.listen(port, this.ip), 'listening');
  };

  readonly spawn = (
    command: string,
    args: string[],
    options?: Pick<SpawnOptions, 'cwd' | 'env'>,
  ): Spawned => {
    this.killed.throwIfAborted();
    const spawned = spawnOwned(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    const { child, exited } = spawned;
    child.on('error', (error) => this.log(error.message));
    for (const input of [child.stdout, child.stderr])
      if (input) createInterface({ input }).on('line', this.log);
    this.#processes.add(spawned);
    void exited.then(() => this.#processes.delete(spawned));
    if (this.frozen) signalGroup(child, 'SIGSTOP');
    return spawned;
  };

  /** Resolves to the exit code, once nothing of the container is left. */
  async run(program: PodProgram): Promise<number> {
    const ended = (async () => program(this))().catch((error) => {
      if (!this.killed.aborted) this.log(error instanceof Error ? String(error.stack) : String(error));
      return 1;
    });
    const code = await Promise.race([ended, aborted(this.killed)]);
    const exitCode = this.killed.aborted ? KILLED : (code ?? 0);
    this.kill();
    await Promise.all([...this.#processes].map(({ exited }) => exited));
    return exitCode;
  }

  stop(): void {
    this.#stop.abort();
  }

  kill(): void {
    for (const { child } of this.#processes) signalGroup(child, 'SIGKILL');
    for (const listener of this.#listeners.splice(0)) listener.close();
    for (const socket of this.#sockets) socket.destroy();
    this.#kill.abort();
    this.#stop.abort();
  }

  /** While frozen, connections stay open and get no answer, as when a node drops off the network. */
  setFrozen(frozen: boolean): void {
    if (frozen === this.frozen) return;
    this.frozen = frozen;
    for (const { child } of this.#processes) signalGroup(child, frozen ? 'SIGSTOP' : 'SIGCONT');
    for (const socket of frozen ? this.#sockets : []) {
      socket.pause().cork();
      this.#onThaw.push(() => socket.resume().uncork());
    }
    if (!frozen) for (const resume of this.#onThaw.splice(0)) resume();
  }

  filesChanged(): void {
    if (!this.killed.aborted) for (const listener of this.#onFilesChanged) listener();
  }
}
