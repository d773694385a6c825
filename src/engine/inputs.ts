import type { z } from 'zod';
import type { Kind } from '../kube/kinds.ts';
import type { Json, KubeObject, Labels } from '../kube/object.ts';

/** A field of the spec: its path, or an object that `render` was handed and one of its keys. */
export type Field = string | readonly [parent: object, key?: string | number];

/** The contents of a Secret or a ConfigMap. */
export interface Data {
  keys: string[];
  text(key: string): string | undefined;
  bytes(key: string): Buffer | undefined;
  /** Changes when these keys do, or any key if none is given, and gives nothing away. For `restartOn`. */
  fingerprint(...keys: string[]): string;
}

export interface Reference {
  name: string;
  /** Another namespace is refused unless the administrator allowed it. */
  namespace?: string;
  /** Keys that must be there. */
  keys?: string[];
  optional?: boolean;
  /** The field to name when something is missing. */
  field?: Field;
}

export interface Generator {
  /** Gets the present contents when it renews them. */
  make(
    current: Data | undefined,
  ): Record<string, string | Uint8Array> | Promise<Record<string, string | Uint8Array>>;
  /** When to make it anew, in epoch milliseconds; 0 for now. Without this, it is made once. */
  renewAt?(current: Data): number;
}

/**
 * All that `render` may know besides the resource. The engine notes each read, and renders again when what
 * was read changes. It may also call `render` several times in one pass, while it fetches what was asked for.
 */
export interface Inputs {
  /** The administrator's settings, such as a default image. */
  readonly options: Readonly<Record<string, string>>;
  /** The namespaces, besides its own, that a resource may refer to. */
  readonly sharedNamespaces: readonly string[];
  /** Where the operator's own pods run, for network policies. Unknown outside a cluster. */
  readonly operatorPods: { namespace: string; labels: Labels } | undefined;

  /**
   * If a required one is missing, the resource is stalled and nothing is written. `keelson render` gives a
   * notice instead and prints the objects, so carry on when this returns undefined.
   */
  secret(reference: Reference): Data | undefined;
  configMap(reference: Reference): Data | undefined;
  /**
   * A Secret of this resource that the engine fills once, keeps, and writes before anything else. Secret must
   * be among `produces`. A key to data on retained claims needs `outlivesResource`.
   */
  generated(
    secret: { name: string; labels?: Labels; type?: string; outlivesResource?: boolean },
    generator: Generator,
  ): Data;

  /** An object of a kind in `reads`, by default in the resource's namespace. */
  get<T extends KubeObject>(kind: Kind<T>, name: string, namespace?: string): T | undefined;
  /** By default, those in the shared namespaces and then those in the resource's own. */
  list<T extends KubeObject>(kind: Kind<T>, namespace?: string): T[];
  /**
   * The objects of a kind in `reads` that may refer to this resource: those in its namespace, or everywhere if
   * that is shared. Like live objects, they are not the user's inputs.
   */
  referrers<T extends KubeObject>(kind: Kind<T>): T[];
  /** The spec of a companion. Like the resource's own, it stalls if invalid, and unknown fields are reported. */
  specOf<Spec>(companion: KubeObject, schema: z.ZodType<Spec>): Spec;
  /** Whether the cluster serves a kind in `produces` or `reads`; undefined without a cluster. */
  serves(kind: Kind): boolean | undefined;

  /**
   * This resource's live objects, pods and claims. They are not the user's inputs, so a pod template that
   * changes because of them alone restarts nothing.
   */
  live<T extends KubeObject>(kind: Kind<T>): T[];
  /** The members that have joined and are not yet forgotten, with their labels. */
  roster(): ReadonlyMap<string, Labels>;
  /** Whether a member of the roster has been drained for good, and only waits to go and be forgotten. */
  drained(member: string): boolean;
  /**
   * Decides once and keeps the answer in the resource's record, which is public: never a secret. `revise` may
   * change the answer on any call. It is stored before any object is written.
   */
  remember<T extends Json>(key: string, decide: () => T, revise?: (kept: T) => T): T;
  /** What an object had when it was adopted, so that it can keep an old default; else undefined. */
  inherited<T extends KubeObject, V extends Json>(
    kind: Kind<T>,
    name: string,
    key: string,
    pick: (adopted: T) => V | undefined,
  ): V | undefined;

  /** Merges maps, later over earlier, and reports each of the user's entries that loses. */
  overlay<V>(...maps: (Readonly<Record<string, V>> | undefined)[]): Record<string, V>;
  /** Says why a field has no effect. It is reported only if the user set it. */
  ignore(field: Field, reason: string): void;
  /** Says why a field cannot be honoured. The resource is stalled, and the rendering still applies. */
  refuse(field: Field, reason: string): void;
  /** Stalls the resource and writes nothing. Give the remedy in the reason. */
  reject(field: Field, reason: string): never;
  /** Whether the user approved this step. Until then the resource is stalled, and asks for it. */
  approved(step: string, risk: string): boolean;
  /** Advice for `render` and `plan` to print. It sets no condition. */
  warn(message: string): void;
}
