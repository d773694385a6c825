import { type Claim, type DataObject, isKind, kinds } from '../../kube/kinds.ts';
import type { KubeObject, Labels, OwnerReference } from '../../kube/object.ts';
import { actions, stamps } from '../annotations.ts';
import { digest } from '../digest.ts';
import { kindOf, type Operator, type Resource, type Workload } from '../operator.ts';
import { encodedEntries } from './data.ts';
import { type Dropped, withoutDuplicates } from './duplicates.ts';
import { type Template, templateOf, type WorkloadObject } from './pod-spec.ts';
import { detach } from './tracker.ts';

/** A workload with all that the engine adds to it. */
export interface FinishedWorkload extends Omit<Workload, 'restartOn'> {
  claims: Claim[];
  revision: string;
}

/** Argo CD prunes a claim that it takes for its own, whatever the claim's policy. */
const NO_PRUNING = { 'argocd.argoproj.io/sync-options': 'Prune=false' };

export function ownLabels({ labels }: Operator, name: string): Labels {
  return { ...labels.common, [labels.owner]: name };
}

/** Adds to rendered objects what makes them the resource's own. */
export class Finisher {
  readonly #operator: Operator;
  readonly #resource: Resource;
  readonly #labels: Labels;
  readonly #owners: OwnerReference[] | undefined;

  constructor(operator: Operator, resource: Resource) {
    const { name, uid } = resource.metadata;
    const { apiVersion, kind } = kindOf(operator.api);
    this.#operator = operator;
    this.#resource = resource;
    this.#labels = ownLabels(operator, name);
    this.#owners = uid
      ? [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }]
      : undefined;
  }

  object<T extends KubeObject>(object: T): T {
    const { labels, annotations } = object.metadata;
    const outlives = annotations?.[stamps.generated] === 'outlives';
    const metadata = {
      ...object.metadata,
      namespace: this.#resource.metadata.namespace,
      labels: { ...labels, ...this.#labels },
      ownerReferences: outlives ? undefined : this.#owners,
    };
    const secret = object.kind === 'Secret' && {
      data: encodedEntries(object as DataObject),
      stringData: undefined,
    };
    return detach({ ...object, ...secret, metadata });
  }

  workload(
    { object, claims = [], restartOn, incidental, findBy, stopped }: Workload,
    dropped: Dropped,
  ): FinishedWorkload {
    const { metadata, spec } = templateOf(object);
    const template: Template = detach({
      metadata: { labels: { ...metadata?.labels, ...this.#labels }, annotations: metadata?.annotations },
      spec: spec && withoutDuplicates(spec, dropped),
    });
    const revision = digest([
      template,
      detach(restartOn),
      this.#resource.metadata.annotations?.[actions.restart],
      isKind(object, kinds.StatefulSet) ? object.spec.serviceName : undefined,
    ]);
    const annotations = { ...metadata?.annotations, [stamps.revision]: revision };
    return {
      object: this.object(
        this.#withTemplate(object, { ...template, metadata: { ...template.metadata, annotations } }),
      ),
      claims: claims.map((claim) => this.#claim(claim)),
      revision,
      incidental: detach(incidental),
      findBy: detach(findBy),
      stopped,
    };
  }

  #withTemplate(object: WorkloadObject, template: Template): WorkloadObject {
    if (isKind(object, kinds.Pod)) {
      return {
        ...object,
        ...template,
        metadata: { ...object.metadata, ...template.metadata },
      } as WorkloadObject;
    }
    if (isKind(object, kinds.Deployment)) return { ...object, spec: { ...object.spec, template } };
    const spec = {
      ...object.spec,
      template,
      volumeClaimTemplates: object.spec.volumeClaimTemplates?.map((claim) => ({
        metadata: this.#claimMetadata(claim as Claim),
        spec: claim.spec,
      })),
      ...(this.#operator.members && { updateStrategy: { type: 'OnDelete' } }),
    };
    return { ...object, spec };
  }

  #claimMetadata({ metadata }: Claim): Pick<Claim['metadata'], 'name' | 'labels' | 'annotations'> {
    const labels = { ...metadata.labels, ...this.#labels };
    return { name: metadata.name, labels, annotations: { ...NO_PRUNING, ...metadata.annotations } };
  }

  #claim(claim: Claim): Claim {
    const { apiVersion, kind } = kinds.Claim;
    const metadata = { ...this.#claimMetadata(claim), namespace: this.#resource.metadata.namespace };
    return detach({ apiVersion, kind, metadata, spec: claim.spec });
  }
}
