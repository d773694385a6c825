import { setTimeout as sleep } from 'node:timers/promises';
import type { Cache } from '../../kube/cache.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Activity } from '../activity.ts';
import type { Exchange } from '../result.ts';
import { valueAt } from '../spec/path.ts';
import { changesBetween, formatDifference, pooled } from '../state.ts';
import { type Call, isHousekeeping } from './call.ts';
import { type Answer, type Forward, failure, type Interceptor } from './proxy.ts';

export const NAMESPACE_PREFIX = 'keelson-verify-';

/** How a test disturbs the operator. */
export interface Faults {
  /** Refuses each write that is like this one, dry runs included, as an admission webhook would. */
  refuse?: Pick<Exchange, 'verb' | 'object' | 'subresource'>;
  /** Awaited after each write, before the operator has the answer. */
  afterWrite?(exchange: Exchange): Promise<void>;
  /** Holds back the watch events of one kind. */
  delay?: { plural: string; ms: number };
}

export interface TrafficOptions {
  namespace: string;
  /** The true state of the kind that a call is for. */
  cacheOf(call: Call): Promise<Cache | undefined>;
  activity: Activity;
  faults: Faults;
  record(exchange: Omit<Exchange, 'type' | 'at'>): Exchange;
}

const SHOWN_CHANGES = 8;

/** Records what one operator asks of the API server, plants the faults, and hides the other tests from it. */
export class Traffic implements Interceptor {
  /** How many requests have come, of any sort. */
  requests = 0;
  /** The kinds of which the operator was sent a watch event. */
  readonly heard = new Set<string>();
  /** The leases that the operator wrote. */
  readonly leases = new Map<string, KubeObject>();
  readonly #options: TrafficOptions;

  constructor(options: TrafficOptions) {
    this.#options = options;
  }

  /** A test's namespace, node and webhook are named after it. */
  shows({ metadata: { name = '', namespace = name } }: KubeObject): boolean {
    return !namespace.includes(NAMESPACE_PREFIX) || namespace.includes(this.#options.namespace);
  }

  async deliver(call: Call): Promise<void> {
    const { delay } = this.#options.faults;
    if (isHousekeeping(call)) return;
    this.heard.add(call.plural);
    if (delay?.plural === call.plural) await this.#options.activity.during(sleep(delay.ms));
  }

  async answer(call: Call, forward: Forward): Promise<Answer> {
    this.requests++;
    if (isHousekeeping(call)) {
      const answer = await forward();
      const lease = answer.body as KubeObject;
      if (call.verb !== 'read' && lease.kind === 'Lease') this.leases.set(lease.metadata.name, lease);
      return answer;
    }
    const { activity } = this.#options;
    const answering = call.verb === 'read' ? this.#read(call, forward) : this.#write(call, forward);
    return activity.isNew(`${call.method} ${pooledPath(call)}`) ? activity.during(answering) : answering;
  }

  async #read(call: Call, forward: Forward): Promise<Answer> {
    const answer = await forward();
    if (answer.code >= 400 && answer.code !== 404) this.#record(call, call.name, answer, 'failed');
    return answer;
  }

  async #write(call: Call, forward: Forward): Promise<Answer> {
    const refused = await this.#refusal(call, forward);
    if (refused) return refused;
    if (call.dryRun) return forward();

    const { plural, namespace, subresource } = call;
    const cache = plural === 'events' ? undefined : await this.#options.cacheOf(call);
    const before = call.name ? cache?.get({ namespace, name: call.name }) : undefined;
    const answer = await forward();
    const after = answer.body as KubeObject;
    const name = nameIn(call, after);
    if (isAboutLease(after)) return answer;

    const exchange =
      answer.code >= 300
        ? this.#record(call, name, answer, 'failed')
        : this.#record(call, name, answer, ...effectOf(call, before, after));
    if (answer.code < 300 && call.verb !== 'delete' && isWhole(after, subresource)) cache?.put(after);
    await this.#options.faults.afterWrite?.(exchange);
    return answer;
  }

  async #refusal(call: Call, forward: Forward): Promise<Answer | undefined> {
    const { refuse } = this.#options.faults;
    if (!refuse?.object.startsWith(`${call.plural}/`) || refuse.subresource !== call.subresource)
      return undefined;
    // A dry run tells whether an apply would create, and a new object's name, whose body may be protobuf.
    const trial = call.verb === 'delete' ? undefined : await forward({ dryRun: true });
    const [verb, name] = [verbOf(call, trial?.code), nameIn(call, trial?.body)];
    if (verb !== refuse.verb) return undefined;
    if (!name || pooled(`${call.plural}/${name}`) !== pooled(refuse.object)) return undefined;
    const answer = failure(422, 'Invalid', `${call.plural} "${name}" is invalid: refused by keelson verify`);
    this.#record({ ...call, verb }, name, answer, 'refused');
    return answer;
  }

  #record(
    call: Call,
    name: string | undefined,
    { code, body }: Answer,
    effect: Exchange['effect'],
    details = code >= 300 && body.message ? [body.message] : [],
  ): Exchange {
    const { method, path, plural, subresource } = call;
    const [verb, object] = [verbOf(call, code), `${plural}/${name ?? '*'}`];
    return this.#options.record({ method, path, verb, object, subresource, code, effect, details });
  }
}

/** To admission, an apply that makes the object is a create. */
function verbOf({ verb }: Call, code: number | undefined): Call['verb'] {
  return verb === 'update' && code === 201 ? 'create' : verb;
}

/** The answer to a create names the object even if that name is taken. */
function nameIn(call: Call, body: unknown): string | undefined {
  return (call.name ?? valueAt(body, ['metadata', 'name']) ?? valueAt(body, ['details', 'name'])) as
    | string
    | undefined;
}

function pooledPath({ plural, path }: Call): string {
  return plural === 'events' ? plural : path;
}

function isAboutLease(event: KubeObject): boolean {
  return valueAt(event.involvedObject ?? event.regarding, ['kind']) === 'Lease';
}

/** Whether an answer is the object itself, and not its scale or its metadata alone. */
function isWhole({ kind }: KubeObject, subresource?: string): boolean {
  return kind !== 'PartialObjectMetadata' && (subresource ?? 'status') === 'status';
}

function effectOf(
  { verb, plural, subresource }: Call,
  before: KubeObject | undefined,
  after: KubeObject,
): [Exchange['effect'], string[]] {
  if (verb === 'delete') return ['changed', []];
  if (plural === 'events') return ['changed', [`${after.reason}: ${after.message ?? after.note}`]];
  if (before && before.metadata.resourceVersion === after.metadata?.resourceVersion) return ['none', []];
  if (!before || !isWhole(after, subresource)) return ['changed', []];
  const changes = changesBetween(before, after);
  // A write to the object itself leaves its status alone: a controller wrote that in the meantime.
  const sparesStatus = !subresource && before.metadata.generation === after.metadata.generation;
  const own = changes.filter(({ path }) => !sparesStatus || !path.startsWith('status.'));
  return [
    own.length === 0 && changes.length > 0 ? 'none' : 'changed',
    own.slice(0, SHOWN_CHANGES).map(formatDifference),
  ];
}
