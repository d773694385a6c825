import type { KubeObject } from '../../kube/object.ts';
import { stamps } from '../annotations.ts';
import { digest } from '../digest.ts';
import { lostField, rivalFor } from './field-set.ts';
import type { Sequence } from './step.ts';

export interface ApplyOptions {
  /** The object without what is carried over from `live`, or compared by value. */
  compared?: KubeObject;
  /** A field that is compared by value, and differs. */
  differing?: string[];
  exact?: boolean;
}

export function withIntent<T extends KubeObject>(object: T, compared: KubeObject = object): T {
  const annotations = { ...object.metadata.annotations, [stamps.intent]: digest(compared) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** No step at all if `live` is what we last applied and nobody has touched our fields. */
export function planApply(
  wanted: KubeObject,
  live: KubeObject | undefined,
  options: ApplyOptions = {},
): Sequence {
  const { compared = wanted, differing, exact } = options;
  const object = withIntent(wanted, compared);
  if (!live) return [{ do: 'apply', object, why: 'create' }];

  const applied = live.metadata.annotations?.[stamps.intent];
  const same = applied === object.metadata.annotations?.[stamps.intent];
  const lost = same ? (lostField(compared, live) ?? differing) : [];
  if (!lost) return [];
  const why = same ? 'mend' : applied ? 'update' : 'adopt';
  return [{ do: 'apply', object, live, why, exact, rival: rivalFor(live, lost) }];
}
