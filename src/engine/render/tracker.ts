import { type Container, isContainer } from '../../kube/object.ts';
import type { Field } from '../inputs.ts';
import { formatPath, type Path } from '../notice.ts';

interface Tracked {
  path: Path;
  proxy: object;
  read: Set<string | symbol>;
}

function holdsValue(value: unknown): boolean {
  return !isContainer(value) || Object.values(value).some(holdsValue);
}

function extend(path: Path, parent: object, key: string): Path {
  return [...path, Array.isArray(parent) ? Number(key) : key];
}

/** Notes which parts of a spec are read, so that the rest can be reported as having no effect. */
export class Tracker<Spec> {
  /** The spec to hand to `render`. */
  readonly spec: Spec;
  readonly #parsed: Spec;
  readonly #byTarget = new Map<object, Tracked>();
  readonly #byProxy = new Map<object, Tracked>();

  constructor(parsed: Spec) {
    this.#parsed = parsed;
    this.spec = this.#track(parsed as Container, ['spec']) as Spec;
  }

  /** The path of a field, unless its parent is no part of the spec. */
  pathOf(field: Field): string | undefined {
    if (typeof field === 'string') return field;
    const [parent, key] = field;
    const path = this.#byProxy.get(parent)?.path;
    return path && formatPath(key === undefined ? path : [...path, key]);
  }

  /** The outermost paths in `given` that hold a value and were not read. */
  unread(given: unknown, parsed: unknown = this.#parsed, path: Path = ['spec']): string[] {
    if (!isContainer(given) || !isContainer(parsed)) return [];
    const read = this.#byTarget.get(parsed)?.read;
    return Object.keys(given).flatMap((key) => {
      if (read?.has(key)) return this.unread(given[key], parsed[key], extend(path, given, key));
      return holdsValue(given[key]) ? [formatPath(extend(path, given, key))] : [];
    });
  }

  #track(target: Container, path: Path): object {
    const read = new Set<string | symbol>();
    const proxy = new Proxy(target, {
      get: (_, key) => {
        const value = target[key as string];
        read.add(key);
        if (!isContainer(value)) return value;
        return this.#byTarget.get(value)?.proxy ?? this.#track(value, extend(path, target, key as string));
      },
    });
    const tracked = { path, proxy, read };
    this.#byTarget.set(target, tracked);
    this.#byProxy.set(proxy, tracked);
    return proxy;
  }
}

/** Copies what `render` returned, which reads all that it passed through. Keys are sorted, undefined is dropped. */
export function detach<T>(value: T): T {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(detach) as T;
  if (value instanceof Map) return new Map([...value].map(([key, entry]) => [key, detach(entry)])) as T;
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const copy: Container = {};
  for (const key of Object.keys(value).sort()) {
    const entry = value[key];
    if (entry !== undefined && key !== '__proto__') copy[key] = detach(entry);
  }
  return copy as T;
}

/** Every path in a spec, with its value. */
export function* fieldsOf(value: unknown, path: Path = ['spec']): Generator<[Path, unknown]> {
  yield [path, value];
  if (!isContainer(value)) return;
  for (const key of Object.keys(value)) yield* fieldsOf(value[key], extend(path, value, key));
}
