import { objectId } from '../../kube/kinds.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import { Rejection } from './rejection.ts';

/** A longer StatefulSet is accepted and never gets a pod: its name and a hash must fit in a label. */
const LONGEST: Record<string, number> = { StatefulSet: 52, Service: 63 };
const LONGEST_NAME = 253;
const LONGEST_LABEL = 63;

function problemWith(object: KubeObject): string | undefined {
  const { name, labels = {} } = object.metadata;
  const longest = LONGEST[object.kind] ?? LONGEST_NAME;
  if (name.length > longest) {
    return `has a name of ${name.length} characters and may have ${longest}; shorten the names that it is made from`;
  }
  const form =
    object.kind === 'Service' ? /^[a-z]([a-z0-9-]*[a-z0-9])?$/ : /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;
  if (!form.test(name))
    return 'is no valid name; use lower-case letters, digits and hyphens, and start with a letter';
  const long = Object.keys(labels).find((key) => (labels[key]?.length ?? 0) > LONGEST_LABEL);
  return long && `would have a label ${long} of more than ${LONGEST_LABEL} characters; shorten its value`;
}

/** Refuses a set of objects of which only a part could ever exist. */
export function checkNames(objects: KubeObject[]): void {
  const seen = new Set<string>();
  for (const object of objects) {
    const id = objectId(object, object.metadata.name);
    const problem = seen.has(id) ? 'would be made twice; give the two different names' : problemWith(object);
    if (problem) throw new Rejection('InvalidSpec', `${nameOf(object)} ${problem}`);
    seen.add(id);
  }
}
