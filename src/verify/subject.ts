import type { Kind } from '../kube/kinds.ts';
import { groupOf, isKind, kinds } from '../kube/kinds.ts';
import { type KubeObject, nameOf } from '../kube/object.ts';
import type { Schema } from './spec/schema.ts';

interface CrdSpec {
  group?: string;
  scope?: string;
  names?: { kind?: string; plural?: string };
  versions?: { name: string; served?: boolean; schema?: { openAPIV3Schema?: Schema } }[];
}

/** The resource under test. */
export interface Subject {
  kind: Kind;
  resource: KubeObject;
  /** As kubectl names it: `caches/shop`. */
  object: string;
  spec: unknown;
  schema: Schema;
  /** What else each test's namespace needs, such as Secrets. */
  companions: KubeObject[];
}

/** The first of the objects that one of the CRDs defines. */
export function subjectOf(crds: KubeObject[], objects: KubeObject[]): Subject {
  if (crds.length === 0) throw new Error('--crd holds no CustomResourceDefinition');
  const outdated = crds.find((crd) => crd.apiVersion !== kinds.CustomResourceDefinition.apiVersion);
  if (outdated)
    throw new Error(`${nameOf(outdated)} is ${outdated.apiVersion}; convert it to apiextensions.k8s.io/v1`);
  const specs = crds.map((crd) => (crd.spec ?? {}) as CrdSpec);
  for (const resource of objects) {
    const { apiVersion, kind, metadata } = resource;
    const crd = specs.find(({ group, names }) => group === groupOf(apiVersion) && names?.kind === kind);
    if (!crd) continue;
    const version = crd.versions?.find(({ name, served }) => served && apiVersion === `${crd.group}/${name}`);
    if (!version)
      throw new Error(`${nameOf(resource)}: its CRD does not serve ${apiVersion}; change its apiVersion`);
    if (crd.scope !== 'Namespaced') {
      throw new Error(
        `${nameOf(resource)} is cluster-scoped, and only a namespaced resource can be verified`,
      );
    }
    const plural = crd.names?.plural ?? '';
    return {
      kind: { apiVersion, kind, plural },
      resource,
      object: `${plural}/${metadata.name}`,
      spec: resource.spec ?? {},
      schema: version.schema?.openAPIV3Schema?.properties?.spec ?? {},
      companions: objects.filter((other) => other !== resource && !isCrd(other)),
    };
  }
  const defined = specs.map(({ names, group }) => `${names?.kind}.${group}`).join(', ');
  throw new Error(`-f holds no resource that --crd defines; it defines ${defined}`);
}

export function isCrd(object: KubeObject): boolean {
  return isKind(object, kinds.CustomResourceDefinition);
}
