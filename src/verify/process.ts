import { readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { signalGroup, spawnOwned } from '../sandbox/process.ts';
import type { Spawned } from '../sandbox/program.ts';

const KEPT_LINES = 20;
/** Linux reports CPU time in hundredths of a second on every architecture that Node runs on. */
const TICK_MS = 10;
/** An error as klog, logrus, zap, pino and most others write it. */
const ERROR_LINE = /^E\d{4} |\bERROR\b|level"?[=:] ?"?(error|50)\b/;

/** One run of the operator's command, with all the processes that it starts. */
export class OperatorProcess {
  /** The last lines of its output. */
  readonly output: string[] = [];
  readonly errors: string[] = [];
  /** Set only if it ended by itself. */
  exitStatus?: number;
  readonly #spawned: Spawned;
  #killed = false;

  constructor([program = '', ...args]: string[], env: Record<string, string>) {
    // Without its service host, a client inside a pod cannot prefer that pod's cluster to KUBECONFIG.
    const { KUBERNETES_SERVICE_HOST, ...inherited } = process.env;
    this.#spawned = spawnOwned(program, args, {
      env: { ...inherited, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const { child, exited } = this.#spawned;
    child.on('error', (error) => this.output.push(error.message));
    for (const input of [child.stdout, child.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.#logged(line));
    }
    void exited.then((status) => {
      if (!this.#killed) this.exitStatus = status;
    });
  }

  /** SIGKILL, so that it has no chance to tidy up. */
  async kill(): Promise<void> {
    if (!this.#killed && this.exitStatus === undefined) signalGroup(this.#spawned.child, 'SIGKILL');
    this.#killed = true;
    await this.#spawned.exited;
  }

  /** The CPU time of the whole process group so far; undefined except on Linux. */
  cpuMs(): number | undefined {
    if (process.platform !== 'linux') return undefined;
    let ticks = 0;
    for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
      try {
        // The fields after the command's name: the third is the group, the twelfth and thirteenth the times.
        const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
          .replace(/^.*\) /s, '')
          .split(' ');
        if (Number(fields[2]) === this.#spawned.child.pid) ticks += Number(fields[11]) + Number(fields[12]);
      } catch {
        // The process ended meanwhile.
      }
    }
    return ticks * TICK_MS;
  }

  #logged(line: string): void {
    if (this.output.push(line) > KEPT_LINES) this.output.shift();
    if (ERROR_LINE.test(line)) this.errors.push(line);
  }
}

/** The operator ended although no test had killed it. */
export class OperatorExited extends Error {
  readonly output: string[];

  constructor({ exitStatus, output }: OperatorProcess) {
    super(`The operator exited with status ${exitStatus}.`);
    this.output = output;
  }
}
