import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { Client } from '../../kube/client.ts';
import { messageOf } from '../../kube/errors.ts';
import { kinds } from '../../kube/kinds.ts';
import { type Finding, missingApproval } from '../approval.ts';
import { type Context, done, type Hooks, type Outcome } from '../hooks.ts';
import { kindOf, type Operator, type Resource } from '../operator.ts';
import type { EngineEvent, EngineOptions, Timing } from '../options.ts';
import { ResourceStore } from '../status/store.ts';
import { within } from './deadline.ts';
import type { Memory } from './memory.ts';
import type { Watches } from './watches.ts';

/** What all passes of one operator share. */
export interface Runtime {
  operator: Operator;
  options: EngineOptions;
  timing: Timing;
  client: Client;
  watches: Watches;
  log: Logger;
  signal: AbortSignal;
  hooks(): Promise<Hooks<unknown, unknown> | undefined>;
  /** The name of a running pod of the operator that this one replaces. */
  runningPredecessor(): Promise<string | undefined>;
  wake(key: string): void;
  emit(event: EngineEvent): void;
}

/** A hook that fails this often in a row is no passing trouble. */
const FAILURES_TO_STALL = 3;
const HOOK_TIMEOUT_MS = 60_000;

/** One pass over one resource: where it writes, and what it has found so far. */
export class Pass {
  readonly runtime: Runtime;
  readonly key: string;
  readonly memory: Memory;
  readonly store: ResourceStore;
  /** As it was when the pass began. */
  readonly resource: Resource;
  readonly findings: Finding[] = [];
  readonly errors = new Set<string>();
  /** The resource versions that its writes made. */
  readonly written = new Set<string | undefined>();
  failed = false;
  /** Something changed that no watch will report. */
  again = false;
  /** A write showed that the pass was planned from an old view. */
  stale = false;
  readonly #events: Promise<unknown>[] = [];

  constructor(runtime: Runtime, key: string, resource: Resource, memory: Memory) {
    this.runtime = runtime;
    this.key = key;
    this.resource = resource;
    this.memory = memory;
    this.store = new ResourceStore(
      runtime.client,
      kindOf(runtime.operator.api),
      runtime.watches.resources,
      resource,
      this.written,
    );
  }

  /** Notes an error that calls for another pass, after a back-off. */
  fail(finding: Finding): void {
    this.failed = true;
    this.report(finding);
  }

  /** Notes an error, which is logged unless the pass before had it too. */
  report(finding: Finding): void {
    if (
      !this.errors.has(finding.message) &&
      !this.memory.logged?.has(finding.message) &&
      !this.runtime.signal.aborted
    ) {
      this.runtime.log.warn({ resource: this.key }, finding.message);
    }
    this.errors.add(finding.message);
    this.findings.push(finding);
  }

  /** Notes an error that may pass. It stalls the resource only once it has lasted. */
  falter(reason: string, message: string): void {
    const stalledBefore = this.resource.status?.conditions?.some(
      (each) => each.type === 'Stalled' && each.reason === reason,
    );
    const lasting = this.memory.failures >= FAILURES_TO_STALL || stalledBefore;
    this.fail(lasting ? { state: 'stalled', reason, message } : { state: 'waiting', message });
  }

  context<Settings>(settings: Settings): Context<Settings> {
    const { resource, runtime } = this;
    const approval = (step: string, risk: string): Outcome => missingApproval(resource, step, risk) ?? done;
    return { resource, settings, approval, signal: runtime.signal };
  }

  /** Calls an operator's code. Resolves to undefined if that fails or takes too long. */
  async attempt<T>(
    what: string,
    call: (signal: AbortSignal) => Promise<T>,
  ): Promise<{ value: T } | undefined> {
    try {
      this.runtime.options.guard?.();
      return { value: await within(HOOK_TIMEOUT_MS, this.runtime.signal, call) };
    } catch (error) {
      this.falter('ServerError', `could not ${what}: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Calls a hook and notes its outcome. Resolves to whether it is done. */
  async call(what: string, hook: (signal: AbortSignal) => Promise<Outcome>): Promise<boolean> {
    const outcome = (await this.attempt(what, hook))?.value;
    if (outcome?.state === 'progressed') {
      this.again = true;
      this.announce('Normal', 'Progressed', outcome.message);
      this.findings.push({ state: 'waiting', message: outcome.message });
    } else if (outcome && outcome.state !== 'done') this.findings.push({ ...outcome, poll: true });
    return outcome?.state === 'done';
  }

  /** Logs something that happened, and records it as an event. */
  announce(type: 'Normal' | 'Warning', reason: string, message: string): void {
    const {
      apiVersion,
      kind,
      metadata: { name, namespace, uid },
    } = this.resource;
    const time = new Date().toISOString();
    const event = {
      apiVersion: 'v1',
      kind: kinds.Event.kind,
      metadata: { name: `${name}.${randomUUID().slice(0, 8)}`, namespace },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      source: { component: 'keelson' },
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
      type,
      reason,
      message: message.slice(0, 1000),
    };
    if (!this.errors.has(message)) this.runtime.log.info({ resource: this.key, reason }, message);
    const failed = (error: unknown): void =>
      this.runtime.log.debug({ resource: this.key }, `event not recorded: ${messageOf(error)}`);
    this.#events.push(this.runtime.client.create(kinds.Event, event).catch(failed));
  }

  async finish(): Promise<void> {
    await Promise.all(this.#events);
  }
}
