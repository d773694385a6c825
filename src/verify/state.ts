import { createHmac, randomUUID } from 'node:crypto';
import { type Condition, isRecord, type KubeObject } from '../kube/object.ts';
import { valueAt } from './spec/path.ts';

/**
 * Objects flattened so that two runs can be compared: the values at each `<object> <path>`, sorted. Pods are
 * pooled as `pods/*`, and nameless in a status, because which of them gets which role is a matter of chance.
 */
export type State = Map<string, string[]>;

export type Fact = [path: string, value: string];

const CHANCE: [RegExp, string][] = [
  [/\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.:+Z-]*/g, '<time>'],
  [/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, '<uid>'],
  // Allocated addresses. Those in 127.0.0.0/24 are ones that a test chose.
  [/\b(?!127\.0\.0\.)\d{1,3}(\.\d{1,3}){3}\b/g, '<ip>'],
  [/kube-api-access-\w+/g, 'kube-api-access'],
];
/** Keeps a weak password from being found by its digest in a report. */
const DIGEST_KEY = randomUUID();
const OPERATORS_METADATA = ['labels', 'annotations', 'finalizers', 'ownerReferences', 'deletionTimestamp'];

/** How a state names an object such as `services/cache`. */
export function pooled(object: string): string {
  return object.replace(/^(pods|events)\/.*/, '$1/*');
}

/** Every field of an object, without what differs by chance. A Secret's values appear only as digests. */
export function factsOf(object: KubeObject): Fact[] {
  const { apiVersion, kind, metadata, ...content } = object;
  const facts: Fact[] = [];
  const scrub = (text: string): string =>
    CHANCE.reduce(
      (rest, [pattern, word]) => rest.replace(pattern, word),
      metadata.namespace ? text.replaceAll(metadata.namespace, '<namespace>') : text,
    );
  const visit = (path: string, value: unknown): void => {
    if (Array.isArray(value)) for (const item of value) visit(`${path}[${keyOfItem(path, item)}]`, item);
    else if (isRecord(value))
      for (const [key, inner] of Object.entries(value)) visit(`${path}.${key}`, inner);
    else if (/^status\..*generation$/i.test(path)) {
      facts.push([path, String(value) === String(metadata.generation) ? 'current' : 'earlier']);
    } else if (kind === 'Secret' && /^(data|metadata\.annotations)\./.test(path)) {
      facts.push([path, digest(value)]);
    } else if (value !== undefined && value !== null) facts.push([scrub(path), scrub(String(value))]);
  };
  for (const key of OPERATORS_METADATA) visit(`metadata.${key}`, valueAt(metadata, [key]));
  for (const [key, value] of Object.entries(content)) visit(key, value);
  return facts;
}

function digest(value: unknown): string {
  return `<digest ${createHmac('sha256', DIGEST_KEY).update(String(value)).digest('hex').slice(0, 8)}>`;
}

function keyOfItem(path: string, item: unknown): string {
  // A status lists members by name, and their roles are as much chance as those of pods.
  const key = valueAt(item, [path.startsWith('status') ? 'type' : 'name']);
  return typeof key === 'string' ? key : '';
}

/** The facts that are the operator's doing: of the resource all but its spec, of others all but their status. */
export function operatorsFacts(object: KubeObject, isResource: boolean): Fact[] {
  const facts = factsOf({ ...object, [isResource ? 'spec' : 'status']: undefined });
  if (object.kind !== 'Pod') return [['exists', 'true'], ...facts];
  const conditions = (valueAt(object, ['status', 'conditions']) ?? []) as Condition[];
  const ready = conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
  return [['exists', 'true'], ['ready', String(ready)], ...facts];
}

export function stateOf(objects: [object: string, facts: Fact[]][]): State {
  const state: State = new Map();
  const pods = new Set(objects.flatMap(([object]) => object.match(/(?<=^pods\/).*/) ?? []));
  for (const [object, facts] of objects) {
    for (const [path, value] of facts) {
      const key = `${pooled(object)} ${path}`;
      const shown = path.startsWith('status.')
        ? value.replace(/[\w-]+/g, (word) => (pods.has(word) ? '<pod>' : word))
        : value;
      state.set(key, [...(state.get(key) ?? []), shown].sort());
    }
  }
  return state;
}

export interface Difference {
  object: string;
  path: string;
  before: string[];
  after: string[];
}

export function differences(before: State, after: State): Difference[] {
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) => {
    const [was, is] = [before.get(key) ?? [], after.get(key) ?? []];
    if (was.length === is.length && was.every((value, index) => value === is[index])) return [];
    const space = key.indexOf(' ');
    return [{ object: key.slice(0, space), path: key.slice(space + 1), before: was, after: is }];
  });
}

export function changesBetween(before: KubeObject, after: KubeObject): Difference[] {
  return differences(stateOf([['', factsOf(before)]]), stateOf([['', factsOf(after)]]));
}

/** The paths of the operator's facts that differ between two versions of an object. */
export function changedFacts(
  before: KubeObject | undefined,
  now: KubeObject | undefined,
  isResource: boolean,
): string[] {
  const of = (object?: KubeObject): State =>
    stateOf(object ? [['', operatorsFacts(object, isResource)]] : []);
  return differences(of(before), of(now)).map(({ path }) => path);
}

const LONGEST_VALUE = 160;

export function formatValues(values: string[]): string {
  const text = values.length === 0 ? '(none)' : values.join(', ');
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

export function formatDifference({ path, before, after }: Difference): string {
  return `${path}: ${formatValues(before)} → ${formatValues(after)}`;
}
