import pMap from 'p-map';
import type { Client } from '../kube/client.ts';
import { type Kind, kindId, kinds, objectId } from '../kube/kinds.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Hooks } from './hooks.ts';
import { Live } from './live.ts';
import type { Operator, Resource } from './operator.ts';
import type { Environment } from './options.ts';
import { adoptedRoster, underWorkloadNames } from './plan/census.ts';
import { type ObjectsPlan, planObjects } from './plan/objects.ts';
import { type ResourceRecord, recordOf } from './record.ts';
import { type Desired, render } from './render/render.ts';
import type { Sources } from './render/sources.ts';
import { ownedKinds } from './watched.ts';

/** How `run` and `plan` see the cluster: through watch caches, or through one listing. */
export interface View {
  client: Client;
  sources: Sources;
  environment: Environment;
  /** The objects that carry the resource's labels. */
  labelled(): KubeObject[];
  /** Whether to ask the API server for each object that is about to be created. */
  lookUp: boolean;
}

export interface Prepared {
  desired: Desired;
  plan: ObjectsPlan;
  live: Live;
  /** Objects under the resource's names that lack its labels. */
  unlabelled: KubeObject[];
}

export function kindFor(operator: Operator, object: KubeObject): Kind {
  const kind = ownedKinds(operator).find((each) => kindId(each) === kindId(object));
  if (!kind) throw new Error(`${object.kind} is not among the operator's "produces"`);
  return kind;
}

/** Members are enrolled where something has to happen when they come or go. */
export function enrols(hooks: Hooks<unknown, unknown> | undefined): boolean {
  return Boolean(hooks?.join ?? hooks?.forget);
}

export function startingRecord(
  resource: Resource,
  hooks: Hooks<unknown, unknown> | undefined,
  live: Live,
): ResourceRecord {
  const record = recordOf(resource);
  return enrols(hooks) && !resource.status?.record ? { ...record, roster: adoptedRoster(live) } : record;
}

function toCreate({ stages, unseenClaims }: ObjectsPlan): KubeObject[] {
  const created = stages
    .flat(2)
    .flatMap((step) => (step.do === 'create' || (step.do === 'apply' && !step.live) ? [step.object] : []));
  return [
    ...created,
    ...unseenClaims.map((name) => ({ apiVersion: 'v1', kind: kinds.Claim.kind, metadata: { name } })),
  ];
}

/** Renders a resource and plans its objects. Throws a `Rejection` if it cannot be rendered. */
export async function prepare(
  operator: Operator,
  hooks: Hooks<unknown, unknown> | undefined,
  resource: Resource,
  view: View,
): Promise<Prepared> {
  const { client, sources, environment } = view;
  const unlabelled: KubeObject[] = [];
  const asked = new Set<string>();
  for (;;) {
    const live = new Live(resource, [...unlabelled, ...view.labelled()]);
    const record = startingRecord(resource, hooks, live);
    const desired = await render(operator, { resource, record, live, sources, environment, now: Date.now() });
    const plan = planObjects({
      operator,
      resource,
      record: underWorkloadNames(record, desired.workloads),
      desired,
      live,
    });

    const unknown = view.lookUp
      ? toCreate(plan).filter((object) => !asked.has(objectId(object, object.metadata.name)))
      : [];
    const lookUp = (object: KubeObject): Promise<KubeObject | undefined> => {
      asked.add(objectId(object, object.metadata.name));
      return client.get(kindFor(operator, object), {
        ...object.metadata,
        namespace: resource.metadata.namespace,
      });
    };
    const found = (await pMap(unknown, lookUp, { concurrency: 8 })).filter((object) => object !== undefined);
    if (found.length === 0) return { desired, plan, live, unlabelled };
    unlabelled.push(...found);
  }
}
