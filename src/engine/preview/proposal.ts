import { isDeepStrictEqual } from 'node:util';
import type { KubeObject, Labels } from '../../kube/object.ts';
import type { Resource } from '../operator.ts';
import { owns } from '../plan/field-set.ts';

/** The resource as it would be stored if the document were applied. */
export function proposedResource(
  document: KubeObject,
  live: Resource | undefined,
  namespace: string,
): Resource {
  const { name, labels, annotations } = document.metadata;
  if (!live)
    return {
      ...document,
      metadata: { name, namespace, labels, annotations, generation: 1 },
      spec: document.spec,
      status: undefined,
    };

  // Applying a file removes what its earlier version set, and leaves what others did.
  const authors =
    live.metadata.managedFields?.filter(({ fieldsV1, subresource }) => !subresource && fieldsV1['f:spec']) ??
    [];
  const merged = (map: 'labels' | 'annotations'): Labels => {
    const isOthers = ([key]: [string, string]): boolean =>
      !authors.some(({ fieldsV1 }) => owns(fieldsV1, ['f:metadata', `f:${map}`, `f:${key}`]));
    return {
      ...Object.fromEntries(Object.entries(live.metadata[map] ?? {}).filter(isOthers)),
      ...document.metadata[map],
    };
  };
  const generation = (live.metadata.generation ?? 0) + Number(!isDeepStrictEqual(document.spec, live.spec));
  const metadata = {
    ...live.metadata,
    generation,
    labels: merged('labels'),
    annotations: merged('annotations'),
  };
  return { ...live, metadata, spec: document.spec };
}
