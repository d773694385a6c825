import {
  disruptionBudget,
  type Inputs,
  type KubeObject,
  kinds,
  type Rendering,
  type Resource,
  type StatefulSet,
} from '../../index.ts';
import { gather, type Scope } from './feature.ts';
import { objectLabels, selectorLabels } from './names.ts';
import { networkPolicy, service } from './network.ts';
import { environment, memcached, podTemplate } from './pod.ts';
import { probeScripts } from './probes.ts';
import type { Spec } from './schema.ts';
import { acl, clientCa, password, tls } from './security.ts';
import { replicaSaving, type Saving, snapshotStore, snapshots, tiering } from './storage.ts';

export interface Settings {
  /** Unknown while the spec is invalid. */
  replicaSaving?: Saving;
  /** Where a new pod looks for a snapshot, as `snapshotStore` names it. */
  store?: string;
}

function budget({ name, spec, inputs, metadata }: Scope): KubeObject[] {
  if (spec.replicas < 2) {
    inputs.ignore('spec.pdb', 'a budget for one pod would protect nothing or block every node drain');
    return [];
  }
  const { minAvailable, maxUnavailable } = spec.pdb ?? {};
  if (minAvailable !== undefined && maxUnavailable !== undefined) {
    inputs.reject('spec.pdb', 'set minAvailable or maxUnavailable, not both');
  }
  const limit = minAvailable === undefined ? { maxUnavailable: maxUnavailable ?? 1 } : { minAvailable };
  return [disruptionBudget(metadata(name), selectorLabels(name), limit)];
}

export function render(resource: Resource<Spec>, inputs: Inputs): Rendering<Settings> {
  const { spec } = resource;
  const { name, namespace } = resource.metadata;
  const labels = inputs.overlay(spec.ownedObjectsMetadata?.labels, objectLabels(name));
  const annotations = spec.ownedObjectsMetadata?.annotations;
  const scope: Scope = { name, namespace, spec, inputs, metadata: (name) => ({ name, labels, annotations }) };

  const features = [
    ...[environment, memcached, acl, tiering, snapshots, tls, password, clientCa].map((add) => add(scope)),
    ...probeScripts(scope),
  ];
  const template = podTemplate(scope, features);
  const claims = gather(features, (feature) => feature.claims);
  const adoptedPolicy = inputs.inherited(
    kinds.StatefulSet,
    name,
    'podManagementPolicy',
    (adopted) => adopted.spec.podManagementPolicy,
  );
  const statefulSet: StatefulSet = {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: scope.metadata(name),
    spec: {
      replicas: spec.replicas,
      serviceName: name,
      // In order, one pod that cannot start would keep every higher one from coming back.
      podManagementPolicy: adoptedPolicy ?? 'Parallel',
      selector: { matchLabels: selectorLabels(name) },
      template,
      volumeClaimTemplates: claims.length ? claims : undefined,
    },
  };
  const restartOn = gather(features, (feature) => feature.restartOn).filter((print) => print !== undefined);
  return {
    objects: [
      service(scope),
      ...networkPolicy(scope),
      ...budget(scope),
      ...gather(features, (feature) => feature.objects),
    ],
    workloads: [{ object: statefulSet, restartOn }],
    settings: { replicaSaving: replicaSaving(scope), store: snapshotStore(template.spec) },
    remark: spec.replicas ? undefined : 'spec.replicas is 0, so no pod runs.',
  };
}
