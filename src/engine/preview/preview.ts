import { isDeepStrictEqual } from 'node:util';
import { kinds } from '../../kube/kinds.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import { actions, stamps } from '../annotations.ts';
import type { Live } from '../live.ts';
import { formatNotice } from '../notice.ts';
import type { Operator, Resource } from '../operator.ts';
import type { Environment } from '../options.ts';
import { type Prepared, prepare } from '../prepare.ts';
import { mountedBy } from '../render/pod-spec.ts';
import { Rejection } from '../render/rejection.ts';
import { type Desired, render } from '../render/render.ts';
import type { EngineStatus } from '../status/format.ts';
import { type Aftermath, aftermathOf } from './aftermath.ts';
import { causesOfRestarts, type Proposal } from './causes.ts';
import { secretValues, tryWrites } from './changes.ts';
import { fieldChanges } from './fields.ts';
import type { ObjectChange, Preview, Restart } from './format.ts';
import type { Snapshot } from './snapshot.ts';

export interface PreviewRequest extends Proposal {
  operator: Operator;
  /** As it is stored now; absent for a new one. */
  stored: Resource | undefined;
  snapshot: Snapshot;
  environment: Environment;
  /** The namespace to list objects in, or all of them when many resources are previewed. */
  scope: string | undefined;
}

/** A bare pod has no template in the cluster to compare with, so the rendering of the stored resource stands in. */
function podChanges(
  prepared: Prepared,
  before: Desired | undefined,
  { restarts }: Aftermath,
): ObjectChange[] {
  const old = new Map(before?.workloads.map(({ object }) => [nameOf(object), object]));
  return restarts.flatMap(({ seat, workload }) => {
    const [from, to] = [old.get(workload), seat?.target?.object];
    const fields = from && to?.kind === 'Pod' ? fieldChanges(from, to, secretValues(prepared)) : [];
    return fields.length > 0 ? [{ action: 'update', object: workload, fields }] : [];
  });
}

function isGeneratedAnew(object: KubeObject, live: Live): boolean {
  const { name, annotations } = object.metadata;
  return (
    annotations?.[stamps.generated] !== undefined &&
    !isDeepStrictEqual(object.data, live.find(kinds.Secret, name)?.data)
  );
}

async function explainRestarts(
  request: PreviewRequest,
  prepared: Prepared,
  aftermath: Aftermath,
  written: KubeObject[],
): Promise<{ restarts: Restart[]; changes: ObjectChange[] }> {
  const { operator, stored, snapshot, environment } = request;
  if (!stored || aftermath.restarts.length === 0) return { restarts: [], changes: [] };
  const renderAs = ({ resource, documents }: Proposal, live: Live): Promise<Desired | undefined> => {
    const sources = snapshot.sources(operator, documents, resource.metadata.namespace);
    const setting = { resource, sources, environment, live, record: prepared.plan.record, now: Date.now() };
    return render(operator, setting).catch(() => undefined);
  };
  // A Secret that is generated anew differs in each rendering, which would make every change look like a cause.
  const secrets = written.filter((object) => isGeneratedAnew(object, prepared.live));
  const live = prepared.live.with(secrets);
  const causes = await causesOfRestarts(request, stored, prepared.desired, (each) => renderAs(each, live));
  return {
    restarts: aftermath.restarts.map(({ pod, workload, seat }) => {
      const mounted = secrets.map(nameOf).filter((secret) => mountedBy(pod.spec).includes(secret));
      const known = [...(causes.get(workload) ?? []), ...mounted];
      const otherwise =
        seat?.blocksSet || seat?.target?.rebuilt?.length
          ? 'its volumes change'
          : 'a change that is already applied';
      return { pod: pod.metadata.name, causes: known.length > 0 ? known : [otherwise] };
    }),
    changes: podChanges(
      prepared,
      await renderAs({ resource: stored, documents: [] }, prepared.live),
      aftermath,
    ),
  };
}

async function previewPrepared(
  request: PreviewRequest,
  prepared: Prepared,
): Promise<Omit<Preview, 'kind' | 'namespace' | 'name'>> {
  const { operator, resource, stored, snapshot } = request;
  const { desired, plan } = prepared;
  const tried = await tryWrites(snapshot.client, operator, prepared);
  const aftermath = aftermathOf(operator, resource, prepared, tried.results);
  const { restarts, changes } = await explainRestarts(request, prepared, aftermath, tried.results);

  const stalls = [...desired.findings, ...plan.findings].filter(({ state }) => state === 'stalled');
  const notices = [...plan.notices, ...desired.notices];
  // What a drain needs approval for is known only to the servers, and so only from the running operator.
  const status: EngineStatus = stored?.status ?? {};
  const asked = resource.metadata.generation === status.observedGeneration ? status.approvals : [];
  const approvals = [...stalls.flatMap(({ approval }) => approval ?? []), ...(asked ?? [])];
  const paused = desired.paused || resource.metadata.annotations?.[actions.pause] === 'true';
  const deletion = (object: KubeObject): ObjectChange => ({
    action: 'delete',
    object: nameOf(object),
    fields: [],
  });
  return {
    changes: [...tried.changes, ...changes, ...aftermath.deleted.map(deletion)],
    restarts,
    removals: aftermath.removals,
    keptClaims: aftermath.keptClaims,
    refused: [
      ...notices.filter(({ refused }) => refused).map(formatNotice),
      ...stalls.filter(({ approval }) => !approval).map(({ message }) => message),
      ...tried.refused,
    ],
    approvals: [...new Map(approvals.map((approval) => [approval.id, approval])).values()],
    ignored: notices.filter(({ refused }) => !refused),
    warnings: [
      ...(paused ? ['the resource is paused, so none of this happens until it is resumed'] : []),
      ...(desired.holdWorkloads
        ? [`its pods are left as they are while it waits for ${desired.waitingFor}`]
        : []),
      ...aftermath.gaps,
      ...desired.warnings,
    ],
  };
}

/** What `run` would do for a resource, from the same planner. It stores nothing. */
export async function preview(request: PreviewRequest): Promise<Preview> {
  const { operator, resource, documents, snapshot, environment, scope } = request;
  const { name, namespace } = resource.metadata;
  const subject = { kind: resource.kind, namespace, name };
  const labelled = await snapshot.labelled(operator, resource, scope);
  const sources = snapshot.sources(operator, documents, namespace);
  try {
    const view = { client: snapshot.client, sources, environment, labelled: () => labelled, lookUp: true };
    // Hooks matter here only for whether adopted members are enrolled, which the first pass settles.
    const hooks = resource.status?.record ? undefined : await operator.members?.hooks();
    return {
      ...subject,
      ...(await previewPrepared(request, await prepare(operator, hooks, resource, view))),
    };
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    const nothing = {
      changes: [],
      restarts: [],
      removals: [],
      keptClaims: [],
      refused: [],
      approvals: [],
      ignored: [],
      warnings: [],
    };
    return { ...subject, ...nothing, error: error.message };
  }
}
