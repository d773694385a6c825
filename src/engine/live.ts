import { type Claim, isKind, type Kind, kindId, kinds, objectId, type Pod } from '../kube/kinds.ts';
import { controllerOf, isOwnedBy, type KubeObject } from '../kube/object.ts';
import { stamps } from './annotations.ts';
import type { Resource } from './operator.ts';
import type { ResourceRecord } from './record.ts';

/** Whether the engine has ever applied this object. One that it has not is still to be adopted. */
export function isStamped(object: KubeObject): boolean {
  const { annotations } = object.metadata;
  return (annotations?.[stamps.intent] ?? annotations?.[stamps.revision]) !== undefined;
}

/** `data-db-main-0` may be of the set `db-main` or of `main`, so it is found under both. */
function indexBySet(claims: Claim[]): Map<string, Claim[]> {
  const index = new Map<string, Claim[]>();
  for (const claim of claims) {
    const words = /^(.+)-\d+$/.exec(claim.metadata.name)?.[1]?.split('-') ?? [];
    for (let start = 1; start < words.length; start++) {
      const set = words.slice(start).join('-');
      index.set(set, [...(index.get(set) ?? []), claim]);
    }
  }
  return index;
}

/** What the cluster holds for one resource at one moment: the objects with its labels or under its names. */
export class Live {
  readonly #resource: Resource;
  readonly #objects = new Map<string, KubeObject>();
  readonly #own: Map<string, KubeObject[]>;
  #claimsBySet?: Map<string, Claim[]>;

  constructor(resource: Resource, objects: Iterable<KubeObject>) {
    this.#resource = resource;
    for (const object of objects) this.#objects.set(objectId(object, object.metadata.name), object);
    const ours = [...this.#objects.values()].filter((object) => this.isOurs(object));
    this.#own = Map.groupBy(ours, kindId);
    for (const ofKind of this.#own.values())
      ofKind.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  /** As it would be once these objects are written. */
  with(written: KubeObject[]): Live {
    return new Live(this.#resource, [...this.#objects.values(), ...written]);
  }

  /** The object under this name, whoever owns it. */
  find<T extends KubeObject>(
    kind: Pick<Kind<T>, 'apiVersion' | 'kind' | 'type'>,
    name: string,
  ): T | undefined {
    return this.#objects.get(objectId(kind, name)) as T | undefined;
  }

  get<T extends KubeObject>(
    kind: Pick<Kind<T>, 'apiVersion' | 'kind' | 'type'>,
    name: string,
  ): T | undefined {
    const object = this.find(kind, name);
    return object && this.isOurs(object) ? object : undefined;
  }

  /** The resource's own objects, by name. */
  all<T extends KubeObject>(kind: Kind<T>): T[] {
    return [...(this.#own.get(kindId(kind)) ?? [])] as T[];
  }

  /** The claims that are named as a StatefulSet names its own. */
  claimsOf(set: string): Claim[] {
    this.#claimsBySet ??= indexBySet(this.all(kinds.Claim));
    return this.#claimsBySet.get(set) ?? [];
  }

  /** With those of others, such as the pods of a Deployment. */
  labelled<T extends KubeObject>(kind: Kind<T>): T[] {
    return [...this.#objects.values()].filter((object) => isKind(object, kind));
  }

  everything(): KubeObject[] {
    return [...this.#own.values()].flat();
  }

  isOurs(object: KubeObject): boolean {
    if (isOwnedBy(object, this.#resource)) return true;
    if (object.kind === kinds.Pod.kind) return this.#isOrdinal(object as Pod);
    // Claims, and Secrets that hold their keys, outlive a resource and serve the next one of its name.
    const { annotations } = object.metadata;
    const outlives = object.kind === kinds.Claim.kind || annotations?.[stamps.generated] === 'outlives';
    return (
      outlives && [undefined, kinds.StatefulSet.kind, kinds.Pod.kind].includes(controllerOf(object)?.kind)
    );
  }

  /** A pod of one of the resource's StatefulSets, or of one that the engine has just deleted. */
  #isOrdinal(pod: Pod): boolean {
    const controller = controllerOf(pod);
    if (controller && controller.kind !== kinds.StatefulSet.kind) return false;
    const setName = /^(.+)-\d+$/.exec(pod.metadata.name)?.[1] ?? '';
    const set = this.find(kinds.StatefulSet, setName);
    if (set) return isOwnedBy(set, this.#resource) && (!controller || controller.name === setName);
    const { replacing, roster } = (this.#resource.status?.record ?? {}) as Partial<ResourceRecord>;
    return replacing?.[setName] !== undefined || roster?.[pod.metadata.name]?.removal !== undefined;
  }
}
