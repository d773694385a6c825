import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../kube/object.ts';

export type Path = (string | number)[];

/** `spec.nodes[0].id`, for a path that starts below `spec`. */
export function formatPath(path: Path): string {
  return `spec${path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('')}`;
}

/** The last key of a path: an item of a list goes by the list's name. */
export function lastKey(path: Path): string {
  return path.findLast((step) => typeof step === 'string') ?? '';
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce(
    (value: unknown, step) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, step)
        ? Reflect.get(value, step)
        : undefined,
    root,
  );
}

/** A copy of `root` that has `value` at `path`. */
export function withValue(root: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const inner = withValue(valueAt(root, [step]), rest, value);
  if (typeof step === 'number') return (Array.isArray(root) ? root : []).toSpliced(step, 1, inner);
  return { ...(isRecord(root) ? root : {}), [step]: inner };
}

/** JSON merge patch (RFC 7386), as `kubectl patch --type merge` applies it. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** The merge patch that turns one value into another. */
export function patchBetween(from: unknown, to: unknown): unknown {
  if (!isRecord(from) || !isRecord(to)) return to ?? null;
  const changed = Object.keys({ ...from, ...to }).filter(
    (key) => !isDeepStrictEqual(valueAt(from, [key]), valueAt(to, [key])),
  );
  return Object.fromEntries(
    changed.map((key) => [key, patchBetween(valueAt(from, [key]), valueAt(to, [key]))]),
  );
}

/** Every value in a tree with its path, parents first. */
export function* nodesOf(value: unknown, path: Path = []): Generator<{ path: Path; value: unknown }> {
  yield { path, value };
  const children = Array.isArray(value) ? value.entries() : Object.entries(isRecord(value) ? value : {});
  for (const [step, child] of children) yield* nodesOf(child, [...path, step]);
}
