import { type Container, isContainer } from '../../kube/object.ts';

/**
 * Makes `value` use the parts of `model` that equal its own, and returns `model` if all do. Neither's content
 * changes, but from then on neither may be changed.
 */
export function share<T>(value: T, model: unknown): T {
  // Equal strings from two answers are still two copies.
  if (value === model) return model as T;
  if (!isContainer(value) || !isContainer(model) || Array.isArray(value) !== Array.isArray(model))
    return value;
  const keys = Object.keys(value);
  let same = keys.length === Object.keys(model).length;
  for (const key of keys) {
    if (Object.hasOwn(model, key)) (value as Container)[key] = share(value[key], model[key]);
    same &&= Object.hasOwn(model, key) && value[key] === model[key];
  }
  return same ? (model as T) : value;
}
