import { hasCode, messageOf } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import { conclude, retryDelay } from './conclude.ts';
import type { Dependencies } from './dependencies.ts';
import { type Memory, release } from './memory.ts';
import { Pass, type Runtime } from './pass.ts';
import { Queue, type Turn } from './queue.ts';
import { reconcile } from './reconcile.ts';

/** How many resources of one kind may be writing at once. */
const PLACES = 8;
/** Passes in a row that each asked for the next at once, before they are slowed down. */
const FREE_RUN = 20;

/** Gives each resource of one operator its passes. */
export class Controller {
  readonly queue: Queue;
  readonly #runtime: Runtime;
  readonly #dependencies: Dependencies;
  readonly #memories = new Map<string, Memory>();
  /** By resource, the versions of its objects that have come during its pass. */
  readonly #arrivals = new Map<string, string[]>();

  constructor(runtime: Runtime, dependencies: Dependencies) {
    this.#runtime = runtime;
    this.#dependencies = dependencies;
    this.queue = new Queue(PLACES, (key, turn) => this.#work(key, turn));
  }

  /** A change to a leader's pod may call for a failover, so it goes first. */
  changed(key: string, object?: KubeObject, version?: string): void {
    const leaders = this.#memories.get(key)?.leaders?.values() ?? [];
    const urgent = object?.kind === 'Pod' && [...leaders].some(({ name }) => name === object.metadata.name);
    // A watch often tells of our own write before its answer comes. Only the end of the pass can tell.
    const arrivals = this.#arrivals.get(key);
    if (arrivals && version && !urgent) {
      arrivals.push(version);
      return;
    }
    this.queue.add(key, urgent);
    this.#runtime.emit({ type: 'queued', operator: this.#runtime.operator, depth: this.queue.depth });
  }

  async stop(): Promise<void> {
    await this.queue.stop();
    for (const memory of this.#memories.values()) release(memory);
  }

  #forget(key: string): void {
    const memory = this.#memories.get(key);
    if (!memory) return;
    release(memory);
    this.#memories.delete(key);
    this.#dependencies.retain(key, new Set());
    this.#runtime.emit({ type: 'gone', operator: this.#runtime.operator, key });
  }

  async #work(key: string, turn: Turn): Promise<void> {
    const runtime = this.#runtime;
    const { operator, watches } = runtime;
    await watches.ownedSynced();
    const [namespace, name = ''] = key.split('/');
    const resource = watches.resources.get({ namespace, name });
    if (this.#memories.get(key)?.uid !== resource?.metadata.uid) this.#forget(key);
    if (!resource || runtime.signal.aborted) return;

    const started = Date.now();
    const memory = this.#memories.get(key) ?? { uid: resource.metadata.uid, failures: 0, run: 0 };
    this.#memories.set(key, memory);
    clearTimeout(memory.probe);
    memory.probe = undefined;
    runtime.emit({ type: 'started', operator, depth: this.queue.depth, waitedMs: turn.waitedMs });

    const pass = new Pass(runtime, key, resource, memory);
    const arrivals: string[] = [];
    this.#arrivals.set(key, arrivals);
    const dueAt = Math.min(
      await this.#pass(pass, turn),
      memory.refusals?.settle() ?? Number.POSITIVE_INFINITY,
    );
    await pass.finish();
    this.#arrivals.delete(key);
    if (arrivals.some((version) => !pass.written.has(version))) this.changed(key);
    const erred = pass.errors.size > 0;
    memory.failures = pass.failed || pass.stale ? memory.failures + 1 : 0;
    memory.logged = erred ? pass.errors : undefined;
    memory.run = pass.again ? memory.run + 1 : 0;

    const soon = memory.run > FREE_RUN ? Math.min(10 * memory.run, 5000) : 0;
    const delayMs = Math.min(
      dueAt - Date.now(),
      retryDelay(pass),
      pass.again ? soon : Number.POSITIVE_INFINITY,
    );
    const leaderless = [...(memory.leaders?.values() ?? [])].some(({ lostAt }) => lostAt);
    if (Number.isFinite(delayMs)) this.queue.addLater(key, delayMs, leaderless);
    const result = erred ? 'error' : Number.isFinite(delayMs) ? 'requeue' : 'success';
    runtime.emit({ type: 'passed', operator, result, tookMs: Date.now() - started });
  }

  /** Resolves to when the next pass is due. It never rejects: one bad resource stops no other. */
  async #pass(pass: Pass, turn: Turn): Promise<number> {
    const read = new Set<string>();
    const sources = this.#runtime.watches.sources((input) => {
      read.add(input);
      this.#dependencies.add(pass.key, input);
    });
    try {
      const facts = await reconcile(pass, sources, turn.release);
      this.#dependencies.retain(pass.key, read);
      if (facts && !pass.stale) return await conclude(pass, facts, turn.isOvertaken());
      if (facts) await pass.store.save();
    } catch (error) {
      if (hasCode(error, 404, 409)) pass.stale = true;
      else pass.fail({ state: 'waiting', message: `the pass failed: ${messageOf(error)}` });
      this.#runtime.log.debug({ resource: pass.key, err: error }, 'pass ended early');
    }
    return Number.POSITIVE_INFINITY;
  }
}
