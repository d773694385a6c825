import { type Inputs, type KubeObject, kinds, type Rendering, type Resource } from '../../index.ts';
import { type Account, accountOf } from './account.ts';
import { optional } from './apis.ts';
import { autoscalerOf } from './autoscaler.ts';
import { bindingOf } from './binding.ts';
import { type Component, componentOf, liveOf } from './component.ts';
import { exposureOf } from './exposure.ts';
import { imageOf } from './image.ts';
import { knativeCondition, knativeServiceOf } from './knative.ts';
import { monitorOf } from './monitor.ts';
import { networkPolicyOf } from './network-policy.ts';
import type { ComponentSpec } from './schema.ts';
import { headlessService, mainPortOf, mainService } from './services.ts';
import type { Settings } from './status.ts';
import { managesTls, type Tls, tlsOf } from './tls.ts';
import { workloadOf } from './workload.ts';

function present(...objects: (KubeObject | undefined)[]): KubeObject[] {
  return objects.filter((object) => object !== undefined);
}

function readyPods(component: Component): number {
  const live = component.spec.statefulSet
    ? liveOf(component, kinds.StatefulSet)
    : liveOf(component, kinds.Deployment);
  return live?.status?.readyReplicas ?? 0;
}

/** Knative has a Service of the same name as ours, so it serves until our pods do, and then makes way. */
function frontOf(component: Component, tls: Tls | undefined): { object?: KubeObject; waitingFor?: string } {
  const { spec } = component;
  const service = mainService(component, tls?.serviceAnnotations);
  const knative = liveOf(component, optional.KnativeService);
  if (!knative || spec.createKnativeService) return { object: service };

  const waitingFor = 'the pods to take over from Knative';
  // OpenShift issues a certificate only once our Service exists.
  const noPodWillCome = spec.replicas === 0 || (tls?.waitingFor && tls.serviceAnnotations);
  if (readyPods(component) > 0 || noPodWillCome) return { waitingFor };
  const {
    apiVersion,
    kind,
    metadata: { name, labels },
  } = knative;
  return { object: { apiVersion, kind, metadata: { name, labels }, spec: knative.spec }, waitingFor };
}

/** A new workload has one pod until the autoscaler gets to it. */
function belowMinimum(component: Component): string | undefined {
  const minimum = component.spec.autoscaling?.minReplicas ?? 0;
  return readyPods(component) < minimum ? `the autoscaler's minimum of ${minimum} ready pods` : undefined;
}

function onKubernetes(component: Component, account: Account): Rendering<Settings> {
  const { spec } = component;
  const tls = tlsOf(component);
  const workload = workloadOf(component, account, tls);
  const front = frontOf(component, tls);
  const exposure = exposureOf(component, tls);
  const { port } = mainPortOf(spec);
  const protocol = managesTls(component) ? 'https' : 'http';
  const binding = bindingOf(component, { protocol, port, certificate: tls?.data, publicUri: exposure.uri });
  return {
    objects: present(
      ...account.objects,
      ...(tls?.objects ?? []),
      front.object,
      spec.statefulSet && headlessService(component),
      networkPolicyOf(component),
      binding,
      autoscalerOf(component, workload.object),
      exposure.object,
      monitorOf(component, tls),
    ),
    workloads: [workload],
    holdWorkloads: Boolean(tls?.waitingFor),
    waitingFor: tls?.waitingFor ?? front.waitingFor ?? belowMinimum(component),
    settings: {
      runsAs: spec.statefulSet ? 'StatefulSet' : 'Deployment',
      image: imageOf(component),
      pullSecrets: account.pullSecrets,
      binding: binding?.metadata.name,
      certificate: tls?.secretName,
      host: exposure.host,
      uri: exposure.uri,
      tlsOnPlainPort: protocol === 'https' && port === 9080,
    },
  };
}

function onKnative(component: Component, account: Account): Rendering<Settings> {
  const { inputs } = component;
  if (inputs.serves(optional.KnativeService) === false) {
    inputs.reject(
      'spec.createKnativeService',
      'the cluster does not serve Knative; install it, or unset this',
    );
  }
  const service = knativeServiceOf(component, account);
  const live = liveOf(component, optional.KnativeService);
  // Knative needs the name of our Service, which therefore serves until Knative's pods can, and no longer.
  if (liveOf(component, kinds.Service) && knativeCondition(live, 'ConfigurationsReady')?.status !== 'True') {
    const { objects, settings } = onKubernetes(component, account);
    return { objects: [...objects, service], settings, waitingFor: "Knative's first revision to be ready" };
  }
  const ready = knativeCondition(live, 'Ready');
  const binding = bindingOf(component, { protocol: 'http' });
  const detail = ready?.message ? `: ${ready.message}` : '';
  return {
    objects: present(...account.objects, service, binding),
    waitingFor: ready?.status === 'True' ? undefined : `the Knative Service to be ready${detail}`,
    settings: {
      runsAs: 'Knative',
      image: imageOf(component),
      pullSecrets: account.pullSecrets,
      binding: binding?.metadata.name,
    },
  };
}

export function render(resource: Resource<ComponentSpec>, inputs: Inputs): Rendering<Settings> {
  const component = componentOf(resource, inputs);
  const account = accountOf(component);
  return component.spec.createKnativeService
    ? onKnative(component, account)
    : onKubernetes(component, account);
}
