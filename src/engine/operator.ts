import type { V1PolicyRule } from '@kubernetes/client-node';
import type { z } from 'zod';
import type { Claim, Deployment, Kind, Pod, StatefulSet } from '../kube/kinds.ts';
import type { Condition, Json, KubeObject, Labels, Metadata } from '../kube/object.ts';
import type { MemberSummary, Members, Task } from './hooks.ts';
import type { Inputs } from './inputs.ts';

export interface Resource<Spec = unknown> extends KubeObject {
  metadata: Metadata & { namespace: string };
  spec: Spec;
  status?: Record<string, unknown> & { observedGeneration?: number; conditions?: Condition[] };
}

/** Everything that the engine needs to know to run one kind of resource. */
export interface Operator<Spec = unknown, Settings = unknown, View = unknown> {
  /** Names the operator in flags, logs and metrics. The kinds of one product share a name. */
  name: string;
  api: Api<Spec>;
  /** The engine puts these labels on every object and pod, and watches only what has them. */
  labels: Ownership;
  /** The kinds that `render` may return. Pods and claims go without saying once a workload is among them. */
  produces: Kind[];
  /** The other kinds that `render` may read. Secrets and ConfigMaps need no entry. */
  reads?: { kind: Kind; labelSelector?: string }[];
  /** Kinds that only hold data for this operator, such as templates. They get a CRD and no status. */
  companions?: Api[];
  /** What the operator that this one replaces left behind, for the engine to take over. */
  predecessor?: {
    fieldManagers: string[];
    finalizers?: string[];
    /** Its own pods, with a part of the image's name where labels are not enough. While one runs, nothing is taken over. */
    pods?: { labelSelector: string; image?: string }[];
  };
  /** RBAC rules beyond those that follow from the rest of this definition. */
  permissions?: V1PolicyRule[];

  /**
   * Turns a resource into what should exist. It must be pure, and change neither argument.
   *
   * A field that the user set and that this function does not read is reported in `SpecHonored`, so read a
   * field only where it takes effect. What the hooks need from the spec goes in `settings`.
   * Throwing stalls the resource and leaves everything that runs as it is.
   */
  render(resource: Resource<Spec>, inputs: Inputs): Rendering<Settings>;

  /** With this, the engine replaces and removes pods itself, by the servers' own health. */
  members?: Members<Settings, View>;
  /** Work that is not about members, such as registering a user in a server. */
  task?: Task<Settings>;
  /** Status fields beside the engine's own. It must be pure. A field set to undefined is removed. */
  status?(summary: Summary<Settings, View>): Record<string, Json | undefined>;
}

export interface Api<Spec = unknown> {
  group: string;
  /** All are served with one schema. The first is stored. */
  versions: [string, ...string[]];
  kind: string;
  plural: string;
  shortNames?: string[];
  description: string;
  /** The one source of types, validation, CRD and reference page. Describe each field with `.describe()`. */
  spec: z.ZodType<Spec>;
  /** Shown by `kubectl get`, between the engine's Ready and Age. */
  columns?: { name: string; type: 'string' | 'integer' | 'boolean'; jsonPath: string }[];
  /** Adds the scale subresource over this top-level spec field. The engine fills its status fields. */
  scale?: string;
}

export interface Ownership {
  /** The same on the objects of every resource. */
  common: Labels;
  /** The key of the label that holds the resource's name. */
  owner: string;
}

export interface Rendering<Settings = unknown> {
  /** Everything but workloads. The engine adds the namespace and the owner reference. */
  objects: KubeObject[];
  workloads?: Workload[];
  /** Handed to the hooks and to `status`. */
  settings: Settings;
  /**
   * The words after "waiting for" in the status. Keeps `Ready` false, and workloads that are no longer rendered
   * in place, until it is absent.
   */
  waitingFor?: string;
  /** Leaves every workload as it is, and prunes nothing, while `objects` are applied; say why in `waitingFor`. */
  holdWorkloads?: boolean;
  /** Has the effect of the pause annotation. */
  paused?: boolean;
  /** Shown in the message of the `Ready` condition. */
  remark?: string;
}

/** Something that runs pods. Each ordinal of a StatefulSet is a member, and so is a bare pod. */
export interface Workload {
  /** Without `replicas`, the count is left to others, such as an autoscaler. */
  object: StatefulSet | Deployment | Pod;
  /** Claims that the pod mounts by name. They are created, grown and kept like a StatefulSet's. */
  claims?: Claim[];
  /** Pods restart when this changes, as they do for their template. Only its digest is stored. */
  restartOn?: Json;
  /** Labels and annotations that new pods get, beneath their template's own, and that no pod is restarted for. */
  incidental?: { labels?: Labels; annotations?: Labels };
  /** Labels that identify a bare pod which was adopted under another name. */
  findBy?: Labels;
  /** Runs no pod for now. The members keep their place: they are neither drained nor forgotten. */
  stopped?: boolean;
}

export interface Summary<Settings, View> {
  resource: Resource;
  /** Absent when the resource cannot be rendered. */
  settings: Settings | undefined;
  state: 'ready' | 'reconciling' | 'stalled' | 'paused';
  /** What the resource waits for or is stalled on. */
  message: string;
  /** Whether some pod has yet to be replaced. */
  rolling: boolean;
  members: MemberSummary[];
  /** What `observe` last saw, by group. */
  views: ReadonlyMap<string, View>;
  /** A live object of this resource. */
  live<T extends KubeObject>(kind: Kind<T>, name: string): T | undefined;
}

/** Infers the types of the spec, the settings and the view from the definition. */
export function defineOperator<Spec, Settings, View = never>(
  operator: Operator<Spec, Settings, View>,
): Operator<Spec, Settings, View> {
  return operator;
}

export function kindOf<Spec>({ group, versions, kind, plural }: Api<Spec>): Kind<Resource<Spec>> {
  return { apiVersion: `${group}/${versions[0]}`, kind, plural };
}
