import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { Client } from '../kube/client.ts';
import { messageOf } from '../kube/errors.ts';
import type { Kind } from '../kube/kinds.ts';
import type { Request } from '../kube/transport.ts';
import type { Operator } from './operator.ts';
import type { EngineOptions, Timing } from './options.ts';
import { MANAGER } from './plan/field-set.ts';
import { runningPredecessor } from './predecessor.ts';
import { Controller } from './run/controller.ts';
import { Dependencies } from './run/dependencies.ts';
import type { Runtime } from './run/pass.ts';
import { References } from './run/references.ts';
import { Watches } from './run/watches.ts';

const TIMING: Timing = { stallAfterMs: 600_000, brokenAfterMs: 30_000 };
const PREDECESSOR_CHECK_MS = 5000;

/** Runs operators against one cluster. It watches from the start, and writes only once it leads. */
export class Engine {
  /** Resolves when every operator's resources are listed. */
  readonly synced: Promise<void>;
  readonly #options: EngineOptions;
  readonly #stopping = new AbortController();
  readonly #clients: Client[] = [];
  readonly #references: References;
  readonly #parts: { controller: Controller; dependencies: Dependencies; watches: Watches }[];
  readonly #recentErrors = new LRUCache<string, true>({ max: 100, ttl: 300_000 });

  constructor(options: EngineOptions) {
    const { namespaces, sharedNamespaces = [] } = options;
    const { signal } = this.#stopping;
    setMaxListeners(0, signal);
    this.#options = options;
    this.#references = new References(this.#connect(), {
      namespaces: namespaces && [...new Set([...namespaces, ...sharedNamespaces])],
      signal,
      onChange: (input) => this.#inputChanged(input),
      onError: (kind, error) => this.#watchFailed(kind, error),
    });
    this.#parts = options.operators.map((operator) => this.#assemble(operator));
    this.synced = Promise.all(this.#parts.map(({ watches }) => watches.resources.synced)).then(() => {});
  }

  lead(): void {
    for (const { controller } of this.#parts) controller.queue.start();
  }

  /** Stops at once. That is safe at any point, as a crash is. */
  async stop(): Promise<void> {
    this.#stopping.abort(new Error('the operator is stopping'));
    await Promise.all([
      ...this.#clients.map((client) => client.close()),
      ...this.#parts.map(({ controller }) => controller.stop()),
    ]);
  }

  #connect(operator?: Operator): Client {
    const { connection, userAgent, guard, onEvent } = this.#options;
    const beforeWrite = (request: Request): void => {
      this.#stopping.signal.throwIfAborted();
      guard?.(request);
      const kind = /\/namespaces\/[^/]+\/(\w+)/.exec(request.path)?.[1] ?? '';
      if (operator) onEvent?.({ type: 'wrote', operator, kind, verb: request.method.toLowerCase() });
    };
    const client = new Client(connection, { fieldManager: MANAGER, userAgent, beforeWrite });
    this.#clients.push(client);
    return client;
  }

  #inputChanged(input: string): void {
    for (const { controller, dependencies } of this.#parts) {
      for (const key of dependencies.readersOf(input)) controller.changed(key);
    }
  }

  #watchFailed(kind: Kind, error: unknown): void {
    const message = `cannot watch ${kind.plural}, and will keep trying: ${messageOf(error)}`;
    if (this.#recentErrors.has(message)) return;
    this.#recentErrors.set(message, true);
    this.#options.log.warn(message);
  }

  #assemble(operator: Operator): { controller: Controller; dependencies: Dependencies; watches: Watches } {
    const options = this.#options;
    const client = this.#connect(operator);
    const { signal } = this.#stopping;
    const dependencies = new Dependencies((input) => {
      const isRead = this.#parts.some((part) => part.dependencies.readersOf(input).size > 0);
      if (!isRead) this.#references.forget(input);
    });
    const watches = new Watches(operator, {
      ...options,
      client,
      signal,
      references: this.#references,
      onChange: (...change) => controller.changed(...change),
      onInputChange: (input) => this.#inputChanged(input),
      onError: (kind, error) => this.#watchFailed(kind, error),
    });
    const predecessor = new LRUCache<'pod', { pod?: string }>({
      max: 1,
      ttl: PREDECESSOR_CHECK_MS,
      fetchMethod: async () => ({ pod: await runningPredecessor(client, operator, options.namespaces) }),
    });
    let hooks: ReturnType<Runtime['hooks']> | undefined;
    const controller: Controller = new Controller(
      {
        operator,
        options,
        client,
        watches,
        signal,
        timing: { ...TIMING, ...options.timing },
        log: options.log.child({ kind: operator.api.kind }),
        hooks: () => {
          hooks ??= Promise.resolve(operator.members?.hooks());
          return hooks;
        },
        runningPredecessor: async () => (await predecessor.fetch('pod'))?.pod,
        wake: (key) => controller.queue.add(key, true),
        emit: (event) => options.onEvent?.(event),
      },
      dependencies,
    );
    return { controller, dependencies, watches };
  }
}
