import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../kube/errors.ts';
import { eventually } from './eventually.ts';
import { signalGroup, spawnOwned } from './process.ts';
import type { Spawned } from './program.ts';

/** A value of true gives a bare flag. */
export type Flags = Record<string, string | number | boolean>;

const START_TIMEOUT_MS = 120_000;

/** A long-running program that works in `folder` and logs to a file there. */
export class Daemon {
  /** Rejects if the program exits other than by `kill`. */
  readonly died: Promise<never>;
  readonly #name: string;
  readonly #logFile: string;
  readonly #process: Spawned;
  readonly #ended = new AbortController();

  constructor(program: string, flags: Flags, folder: string, env: NodeJS.ProcessEnv = {}) {
    this.#name = basename(program);
    this.#logFile = join(folder, `${this.#name}.log`);
    const log = openSync(this.#logFile, 'a');
    const args = Object.entries(flags).map(
      ([name, value]) => `--${name}${value === true ? '' : `=${value}`}`,
    );
    this.#process = spawnOwned(program, args, {
      cwd: folder,
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.died = this.#process.exited.then((code) => {
      if (this.#ended.signal.aborted) return new Promise<never>(() => {});
      this.#ended.abort();
      throw this.#failure(`exited with status ${code}`);
    });
    this.died.catch(() => {});
  }

  /** Waits for `check` to pass. If the program exits first, or takes too long, the error shows its log. */
  async until(check: () => unknown): Promise<void> {
    const passed = eventually(check, START_TIMEOUT_MS, this.#ended.signal).catch((cause) => {
      throw this.#failure(`did not start (${messageOf(cause)})`);
    });
    await Promise.race([passed, this.died]);
  }

  async kill(): Promise<void> {
    if (!this.#ended.signal.aborted) signalGroup(this.#process.child, 'SIGKILL');
    this.#ended.abort();
    await this.#process.exited;
  }

  #failure(what: string): Error {
    const tail = readFileSync(this.#logFile, 'utf8').split('\n').slice(-15).join('\n');
    return new Error(`${this.#name} ${what}. Its log ends:\n${tail}`);
  }
}
