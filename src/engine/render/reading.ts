import type { z } from 'zod';
import { messageOf } from '../../kube/errors.ts';
import { type DataObject, type Kind, kindId, kinds, objectId } from '../../kube/kinds.ts';
import { type Json, type KubeObject, keyOf, type Labels, nameOf } from '../../kube/object.ts';
import { stamps } from '../annotations.ts';
import { type Finding, missingApproval } from '../approval.ts';
import type { Data, Field, Generator, Inputs, Reference } from '../inputs.ts';
import { isStamped, type Live } from '../live.ts';
import { formatNotice, type Notice } from '../notice.ts';
import type { Resource } from '../operator.ts';
import type { Environment } from '../options.ts';
import type { ResourceRecord } from '../record.ts';
import { parseSpec } from '../schema/parse.ts';
import { dataOf, encodedEntries, toBase64 } from './data.ts';
import { Rejection } from './rejection.ts';
import type { Sources } from './sources.ts';
import { detach, type Tracker } from './tracker.ts';

/** All that a resource is rendered against. */
export interface Setting {
  resource: Resource;
  record: ResourceRecord;
  live: Live;
  sources: Sources;
  environment: Environment;
  now: number;
}

/** One call of `render`: it answers the questions, and keeps what was asked. */
export class Reading implements Inputs {
  readonly options: Inputs['options'];
  readonly sharedNamespaces: readonly string[];
  readonly operatorPods: Inputs['operatorPods'];
  /** Set when `render` was interrupted for an answer that takes time. Call it again once this settles. */
  pending?: Promise<unknown>;
  /** Every answer that counts as an input of the user's. */
  readonly answers = new Map<string, unknown>();
  readonly secrets = new Map<string, DataObject>();
  readonly memo: Record<string, Json>;
  readonly notices: Notice[] = [];
  /** About the fields of companions. */
  readonly foreign: Notice[] = [];
  readonly missing: Notice[] = [];
  readonly findings: Finding[] = [];
  readonly warnings = new Set<string>();
  renewAt = Number.POSITIVE_INFINITY;
  readonly #setting: Setting;
  readonly #tracker: Tracker<unknown>;
  readonly #awaited: Map<string, unknown>;

  /** `awaited` carries the answers that took time from one call to the next. */
  constructor(setting: Setting, tracker: Tracker<unknown>, awaited: Map<string, unknown>) {
    this.#setting = setting;
    this.#tracker = tracker;
    this.#awaited = awaited;
    this.options = setting.environment.options ?? {};
    this.sharedNamespaces = setting.environment.sharedNamespaces ?? [];
    this.operatorPods = setting.environment.operatorPods;
    this.memo = { ...setting.record.memo };
  }

  secret(reference: Reference): Data | undefined {
    return this.#referenced(kinds.Secret, reference);
  }

  configMap(reference: Reference): Data | undefined {
    return this.#referenced(kinds.ConfigMap, reference);
  }

  generated(
    { name, labels, type, outlivesResource }: Parameters<Inputs['generated']>[0],
    generator: Generator,
  ): Data {
    const { live, now, resource } = this.#setting;
    const stored =
      live.find(kinds.Secret, name) ?? this.#fetch(kinds.Secret, resource.metadata.namespace, name);
    let data = stored?.data;
    if (!data || (generator.renewAt?.(dataOf(data)) ?? Number.POSITIVE_INFINITY) <= now) {
      data = this.#await(`made/${name}`, async () =>
        toBase64(await generator.make(stored?.data && dataOf(stored.data))),
      );
    }
    const current = dataOf(data);
    this.renewAt = Math.min(this.renewAt, generator.renewAt?.(current) ?? this.renewAt);
    const annotations = { [stamps.generated]: outlivesResource ? 'outlives' : 'owned' };
    const metadata = { name, labels, annotations };
    this.secrets.set(name, {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata,
      type: stored?.type ?? type ?? 'Opaque',
      data,
    });
    this.answers.set(`generated/${name}`, current.fingerprint());
    return current;
  }

  get<T extends KubeObject>(kind: Kind<T>, name: string, namespace?: string): T | undefined {
    return this.#read(kind, this.#permitted(kind, namespace), name)[0];
  }

  list<T extends KubeObject>(kind: Kind<T>, namespace?: string): T[] {
    const shared = namespace || kind.clusterScoped ? [] : this.sharedNamespaces;
    return [...new Set([...shared, this.#permitted(kind, namespace)])].flatMap((each) =>
      this.#read(kind, each),
    );
  }

  referrers<T extends KubeObject>(kind: Kind<T>): T[] {
    const { resource, sources } = this.#setting;
    const { namespace } = resource.metadata;
    const scope = this.sharedNamespaces.includes(namespace) ? undefined : namespace;
    return this.#await(`referrers/${kindId(kind)}`, () => sources.read(kind, scope));
  }

  specOf<Spec>(companion: KubeObject, schema: z.ZodType<Spec>): Spec {
    try {
      const { spec, notices } = parseSpec(schema, companion.spec);
      this.foreign.push(
        ...notices.map(({ path, message }) => ({ path: `${nameOf(companion)} ${path}`, message })),
      );
      return spec;
    } catch (cause) {
      throw new Rejection('InvalidSpec', `${nameOf(companion)} ${messageOf(cause)}`, { cause });
    }
  }

  serves(kind: Kind): boolean | undefined {
    const question = `serves/${kindId(kind)}`;
    return this.#answer(
      question,
      this.#await(question, () => this.#setting.sources.serves(kind)),
    );
  }

  live<T extends KubeObject>(kind: Kind<T>): T[] {
    return this.#setting.live.all(kind);
  }

  roster(): ReadonlyMap<string, Labels> {
    const entries = Object.entries(this.#setting.record.roster ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
    this.#answer(
      'roster',
      entries.map(([name]) => name),
    );
    return new Map(entries.map(([name, { labels }]) => [name, labels]));
  }

  drained(member: string): boolean {
    return this.#setting.record.roster?.[member]?.removal !== undefined;
  }

  remember<T extends Json>(key: string, decide: () => T, revise = (kept: T): T => kept): T {
    this.memo[key] = detach(revise((this.memo[key] ?? decide()) as T));
    return this.#answer(`memo/${key}`, this.memo[key] as T);
  }

  inherited<T extends KubeObject, V extends Json>(
    kind: Kind<T>,
    name: string,
    key: string,
    pick: (adopted: T) => V | undefined,
  ): V | undefined {
    const slot = `${objectId(kind, name)}/${key}`;
    const object = this.#setting.live.get(kind, name);
    const value = this.memo[slot] ?? (object && !isStamped(object) ? pick(object) : undefined);
    return value === undefined || value === null ? undefined : this.remember(slot, () => value as V);
  }

  overlay<V>(...maps: (Readonly<Record<string, V>> | undefined)[]): Record<string, V> {
    const winners = new Map<string, Readonly<Record<string, V>>>();
    for (const map of maps.filter((each) => each !== undefined).reverse()) {
      for (const key of Object.keys(map)) {
        const winner = winners.get(key);
        if (!winner) winners.set(key, map);
        else if (JSON.stringify(winner[key]) !== JSON.stringify(map[key])) {
          const path = this.#tracker.pathOf([winner, key]);
          this.ignore(
            [map, key],
            path ? `overridden by ${path}` : 'overridden by a value that takes precedence',
          );
        }
      }
    }
    return Object.fromEntries([...winners].map(([key, map]) => [key, map[key] as V]));
  }

  ignore(field: Field, message: string): void {
    const path = this.#tracker.pathOf(field);
    if (path) this.notices.push({ path, message });
  }

  refuse(field: Field, message: string): void {
    this.notices.push({ ...this.#notice(field, message), refused: true });
  }

  reject(field: Field, message: string): never {
    throw new Rejection('InvalidSpec', formatNotice(this.#notice(field, message)));
  }

  approved(step: string, risk: string): boolean {
    const missing = missingApproval(this.#setting.resource, step, risk);
    if (missing) this.findings.push(missing);
    return this.#answer(`approved/${step}`, !missing);
  }

  warn(message: string): void {
    this.warnings.add(message);
  }

  #notice(field: Field, message: string): Notice {
    return { path: this.#tracker.pathOf(field) ?? 'spec', message };
  }

  #answer<T>(question: string, answer: T): T {
    this.answers.set(question, answer);
    return answer;
  }

  #await<T>(key: string, produce: () => T | Promise<T>): T {
    if (this.#awaited.has(key)) return this.#awaited.get(key) as T;
    const answer = this.pending ?? produce();
    if (!(answer instanceof Promise)) return answer;
    this.pending ??= answer.then((value) => this.#awaited.set(key, value));
    throw new Error('render is interrupted until an input arrives');
  }

  #permitted(kind: Kind, namespace: string | undefined, field: Field = 'spec'): string | undefined {
    const own = this.#setting.resource.metadata.namespace;
    if (kind.clusterScoped) return undefined;
    if (!namespace || namespace === own) return own;
    if (this.sharedNamespaces.includes(namespace)) return namespace;
    const remedy = `move it to namespace ${own}, or have the administrator add ${namespace} to the shared namespaces`;
    return this.reject(field, `refers to a ${kind.kind} in namespace ${namespace}; ${remedy}`);
  }

  #read<T extends KubeObject>(kind: Kind<T>, namespace: string | undefined, name?: string): T[] {
    const question = objectId(kind, `${namespace}/${name}`);
    const found = this.#await(question, () => this.#setting.sources.read(kind, namespace, name));
    found.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
    this.#answer(
      question,
      found.map(({ metadata: _metadata, status: _status, ...body }) => body),
    );
    return found;
  }

  #fetch(kind: Kind<DataObject>, namespace: string | undefined, name: string): DataObject | undefined {
    const address = { namespace, name };
    return this.#await(objectId(kind, keyOf(address)), () => this.#setting.sources.data(kind, address));
  }

  #referenced(kind: Kind<DataObject>, reference: Reference): Data | undefined {
    const { name, optional, field = 'spec' } = reference;
    const namespace = this.#permitted(kind, reference.namespace, field);
    const object = this.#fetch(kind, namespace, name);
    const data = object && dataOf(encodedEntries(object), kind === kinds.Secret ? object.metadata.uid : '');
    const absent = reference.keys?.find((key) => !data?.keys.includes(key));
    if (!optional && (!data || absent)) {
      const problem = data ? `has no key ${absent}; add it` : `is not in namespace ${namespace}; create it`;
      this.missing.push(this.#notice(field, `${kind.kind} ${name} ${problem}, or correct the reference`));
    }
    this.#answer(objectId(kind, `${namespace}/${name}`), data?.fingerprint());
    return data;
  }
}
