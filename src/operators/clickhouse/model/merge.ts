import { isDeepStrictEqual } from 'node:util';
import type { Field, Inputs } from '../../../index.ts';

type Tree = Record<string, unknown>;

/** How the layers' values at a path make one. `deep` merges objects by key and lists by position. */
export type Rule = (path: string) => { winner: 'first' | 'last'; combine: 'deep' | 'append' | 'whole' };

const layersOf = new WeakMap<object, Tree[]>();

/** A field for a notice, also where `parent` was merged from several layers. */
export function at(parent: object, key?: string): Field {
  const layer = layersOf.get(parent)?.findLast((each) => key === undefined || key in each);
  return layer ? at(layer, key) : [parent, key];
}

function isTree(value: unknown): value is Tree {
  return typeof value === 'object' && value !== null;
}

/**
 * Merges layers without reading them. A value is read only when the result's is, so one that nothing uses is
 * still reported as having no effect; one that loses to an earlier layer is reported here.
 */
export function merge<T extends object>(layers: T[], rule: Rule, inputs: Inputs, path = ''): T {
  const [only] = layers;
  if (only && layers.length === 1) return only;
  const trees = layers as Tree[];
  const merged = (Array.isArray(only) ? [] : {}) as T;
  layersOf.set(merged, trees);
  for (const key of new Set(trees.flatMap(Object.keys))) {
    const holders = trees.filter((tree) => Object.hasOwn(tree, key));
    let value: unknown;
    const get = (): unknown => {
      value ??= resolve(holders, key, rule, inputs, `${path}/${key}`);
      return value;
    };
    Object.defineProperty(merged, key, { enumerable: true, get });
  }
  return merged;
}

function resolve(holders: Tree[], key: string, rule: Rule, inputs: Inputs, path: string): unknown {
  const { winner, combine } = rule(path);
  const values = holders.map((holder) => holder[key]);
  if (combine === 'append') return values.flat();
  if (combine === 'deep' && values.every(isTree)) return merge(values, rule, inputs, path);

  const set = values.filter((value) => value !== '' && !(Array.isArray(value) && value.length === 0));
  const value = set.at(winner === 'first' ? 0 : -1) ?? values[0];
  for (const holder of holders) {
    if (!isDeepStrictEqual(holder[key], value)) {
      inputs.ignore(at(holder, key), 'a template that is applied earlier sets this too, and wins');
    }
  }
  return value;
}
