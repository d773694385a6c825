import { pino } from 'pino';
import { Engine } from '../engine/engine.ts';
import type { EngineOptions } from '../engine/options.ts';
import type { Request } from '../kube/transport.ts';
import type { Write } from '../sandbox/audit.ts';
import { eventually } from '../sandbox/eventually.ts';

export interface LogRecord {
  level: number;
  time: number;
  msg: string;
  [field: string]: unknown;
}

export interface Surroundings {
  options(overrides: Partial<EngineOptions>): Promise<Omit<EngineOptions, 'log'>>;
  /** The operator's writes that the API server has answered. */
  writes(since: Temporal.Instant): Promise<Write[]>;
}

interface Doom {
  writesLeft: number;
  die(): void;
}

export const OPERATOR_AGENT = 'keelson-under-test';
const LANDING_MS = 10_000;

/** The operator under test: an engine in this process, which can be stopped, killed and started again. */
export class OperatorProcess {
  /** What every run of it has logged. */
  readonly logs: LogRecord[] = [];
  readonly #surroundings: Surroundings;
  #engine?: Engine;
  #closed = false;
  #doom?: Doom;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /** Resolves once it has read the cluster and leads. `overrides` hold for this run only. */
  async start(overrides: Partial<EngineOptions> = {}): Promise<void> {
    const log = pino({ level: 'debug', base: null }, { write: (line) => this.logs.push(JSON.parse(line)) });
    const options = {
      log,
      userAgent: OPERATOR_AGENT,
      ...(await this.#surroundings.options(overrides)),
      ...overrides,
    };
    if (this.#closed) return;
    if (this.#engine) throw new Error('The operator is already running. Stop it first, or restart it.');
    const engine = new Engine({
      ...options,
      guard: (request) => {
        this.#guard(request);
        options.guard?.(request);
      },
    });
    this.#engine = engine;
    await engine.synced;
    engine.lead();
  }

  async stop(): Promise<void> {
    const engine = this.#engine;
    this.#engine = undefined;
    this.#doom = undefined;
    await engine?.stop();
  }

  /** Stops it for good: a start that is under way comes to nothing. */
  close(): Promise<void> {
    this.#closed = true;
    return this.stop();
  }

  async restart(overrides?: Partial<EngineOptions>): Promise<void> {
    await this.stop();
    await this.start(overrides);
  }

  /**
   * Lets it make `writes` more writes, and kills it at whatever it does next to the cluster or a server.
   * Resolves once it is dead, and never if it has nothing more to do.
   */
  async killAfter(writes: number): Promise<void> {
    const since = Temporal.Now.instant();
    const doom: Doom = { writesLeft: writes, die: () => {} };
    this.#doom = doom;
    await new Promise<void>((resolve) => {
      doom.die = resolve;
    });
    // Stopping would cut off the writes that are still on their way. One that failed to arrive never shows.
    const landed = async (): Promise<boolean> => (await this.#surroundings.writes(since)).length >= writes;
    await eventually(() => this.#doom !== doom || landed(), LANDING_MS).catch(() => {});
    if (this.#doom === doom) await this.stop();
  }

  #guard(request?: Request): void {
    const doom = this.#doom;
    if (doom?.writesLeft === 0) {
      doom.die();
      throw new Error('the operator was killed');
    }
    if (doom && request && !request.path.includes('dryRun=')) doom.writesLeft--;
  }
}
