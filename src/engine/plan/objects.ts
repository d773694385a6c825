import { isDeepStrictEqual } from 'node:util';
import { isKind, kinds, objectId, type StatefulSet } from '../../kube/kinds.ts';
import { type KubeObject, nameOf } from '../../kube/object.ts';
import { stamps } from '../annotations.ts';
import type { Finding } from '../approval.ts';
import { digest } from '../digest.ts';
import type { Live } from '../live.ts';
import type { Notice } from '../notice.ts';
import type { ResourceRecord } from '../record.ts';
import type { FinishedWorkload } from '../render/finish.ts';
import { mountedBy, templateOf } from '../render/pod-spec.ts';
import { planApply } from './apply.ts';
import { findPod, planBarePod, planNamedClaims } from './bare-pod.ts';
import { groupName } from './census.ts';
import { planRelease } from './claim.ts';
import { Draft, type Situation } from './draft.ts';
import { chooseTemplate, isPinned } from './pin.ts';
import { planService } from './service.ts';
import { planStatefulSet } from './stateful-set.ts';
import type { Sequence } from './step.ts';
import { planDeployment, type Target } from './workload.ts';

export interface ObjectsPlan {
  /** Each stage runs only if nothing failed in the ones before. */
  stages: [prerequisites: Sequence[], main: Sequence[], nudges: Sequence[]];
  record: ResourceRecord;
  /** Whether the steps rely on `record`, which must then be stored first. */
  recordFirst: boolean;
  /** Absent while workloads are held. */
  targets?: Target[];
  /** The successors of the sets that are replaced, now or once their claims have grown. */
  replacements: StatefulSet[];
  findings: Finding[];
  notices: Notice[];
  unseenClaims: string[];
}

/** The record holds each successor, and is to stay small. */
const MAX_REPLACEMENTS = 8;
const PREREQUISITES = new Set(['Secret', 'ConfigMap', 'ServiceAccount']);

function planObject(draft: Draft, object: KubeObject): Sequence {
  const { live } = draft.situation;
  const { name, annotations } = object.metadata;
  if (isKind(object, kinds.Service)) return planService(draft, object, live.get(kinds.Service, name));
  // What was generated from an old copy must not overwrite a newer one.
  return planApply(object, live.get(object, name), { exact: annotations?.[stamps.generated] !== undefined });
}

/** The kubelet refreshes a pod's files when the pod changes, and otherwise only every minute or so. */
function planNudges(live: Live, prerequisites: Sequence[]): Sequence[] {
  const changed = prerequisites
    .flat()
    .flatMap((step) => (step.do === 'apply' && step.why !== 'create' ? [step] : []));
  if (changed.length === 0) return [];
  const versions = new Map(
    changed.map(({ object, live }) => [
      objectId(object, object.metadata.name),
      live?.metadata.resourceVersion,
    ]),
  );
  return live.all(kinds.Pod).flatMap((pod): Sequence[] => {
    const files = mountedBy(pod.spec).flatMap((id) => versions.get(id) ?? []);
    if (files.length === 0 || pod.metadata.deletionTimestamp) return [];
    const patch = { metadata: { annotations: { [stamps.files]: digest(files) } } };
    return [[{ do: 'patch', live: pod, patch, why: 'refresh its files' }]];
  });
}

/** Creates the successors of sets that are deleted, and returns the replacements that are still under way. */
export function planSuccessors(
  record: ResourceRecord,
  live: Live,
): { sequences: Sequence[]; replacing: ResourceRecord['replacing'] } {
  const pending = Object.entries(record.replacing ?? {}).filter(([name, { uid }]) => {
    const set = live.find(kinds.StatefulSet, name);
    return !set || (set.metadata.uid === uid && set.metadata.deletionTimestamp);
  });
  return {
    replacing: pending.length > 0 ? Object.fromEntries(pending) : undefined,
    sequences: pending
      .filter(([name]) => !live.find(kinds.StatefulSet, name))
      .map(([, { successor }]) => [{ do: 'apply', object: JSON.parse(successor), why: 'create' }]),
  };
}

/** Whether a member of each workload has a peer to get its data back from. */
function rebuildability({ operator, desired }: Situation): (workload: FinishedWorkload) => boolean {
  if (!operator.members?.replicated) return () => false;
  const groupOf = ({ object }: FinishedWorkload): string =>
    groupName(operator, templateOf(object).metadata?.labels);
  const sizes = new Map<string, number>();
  for (const workload of desired.workloads) {
    const { object, stopped } = workload;
    const size = stopped ? 0 : isKind(object, kinds.StatefulSet) ? (object.spec.replicas ?? 1) : 1;
    sizes.set(groupOf(workload), (sizes.get(groupOf(workload)) ?? 0) + size);
  }
  return (workload) => (sizes.get(groupOf(workload)) ?? 0) > 1;
}

function planWorkloads(draft: Draft, replacing: ResourceRecord['replacing']): Target[] {
  const { situation } = draft;
  const { live } = situation;
  const isRebuildable = rebuildability(situation);
  return situation.desired.workloads.map((workload) => {
    const { object } = workload;
    const { name } = object.metadata;
    const successor = isKind(object, kinds.StatefulSet) && replacing?.[name]?.successor;
    const current = isKind(object, kinds.Pod)
      ? findPod(live, workload)
      : live.get<typeof object>(object, name);
    const template = chooseTemplate(situation, workload, successor ? JSON.parse(successor) : current);
    const target = planNamedClaims(draft, { ...workload, template }, isRebuildable(workload));

    if (successor) draft.wait(`${nameOf(object)} is being replaced; its pods keep running`);
    else if (isKind(object, kinds.Pod)) planBarePod(draft, target, findPod(live, workload));
    else if (!draft.mayWrite(object)) return target;
    else if (isKind(object, kinds.Deployment))
      planDeployment(draft, target, live.get(kinds.Deployment, name));
    else {
      const replace = draft.replacements.length + Object.keys(replacing ?? {}).length < MAX_REPLACEMENTS;
      planStatefulSet(draft, target, live.get(kinds.StatefulSet, name), {
        rebuild: isRebuildable(workload),
        replace,
      });
    }
    return target;
  });
}

/** The first half of a plan: the writes that bring objects into line, none of which stops a server. */
export function planObjects(situation: Situation): ObjectsPlan {
  const { desired, live, record, resource } = situation;
  const draft = new Draft(situation);
  let hold = desired.holdWorkloads;
  for (const object of desired.objects) {
    const first = PREREQUISITES.has(object.kind);
    if (draft.mayWrite(object)) (first ? draft.first : draft.main).push(planObject(draft, object));
    else hold ||= first;
  }
  const { sequences, replacing } = planSuccessors(record, live);
  const targets = hold ? undefined : planWorkloads(draft, replacing);
  const unplanned = live.all(kinds.Claim).filter(({ metadata }) => !draft.claims.has(metadata.name));

  const memo = Object.keys(desired.memo).length > 0 ? desired.memo : undefined;
  const templates =
    targets?.length && Object.fromEntries(targets.map(({ object, template }) => [nameOf(object), template]));
  const newPin = targets?.some(
    ({ object, template }) =>
      isPinned(template) && !isDeepStrictEqual(template, record.templates?.[nameOf(object)]),
  );
  const due = (stage: Sequence[]): Sequence[] => stage.filter((sequence) => sequence.length > 0);
  return {
    stages: [
      due([...sequences, ...draft.first]),
      due([...draft.main, ...planRelease(resource, unplanned)]),
      planNudges(live, draft.first),
    ],
    record: { ...record, replacing, memo, ...(templates && { templates, inputs: desired.inputs }) },
    recordFirst: Boolean(newPin) || !isDeepStrictEqual(memo, record.memo),
    targets,
    replacements: draft.replacements,
    findings: draft.findings,
    notices: draft.notices,
    unseenClaims: draft.unseenClaims,
  };
}
