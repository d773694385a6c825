import { hash } from 'node:crypto';
import type { Condition, Json, KubeObject } from '../../index.ts';
import type { Account } from './account.ts';
import { type KnativeService, optional } from './apis.ts';
import { type Component, headOf, labelsOf } from './component.ts';
import { requestedPlacement } from './placement.ts';
import { applicationOf, podSettingsOf } from './pod.ts';
import { mainPortOf } from './services.ts';

const CLUSTER_LOCAL = {
  'networking.knative.dev/visibility': 'cluster-local',
  'serving.knative.dev/visibility': 'cluster-local',
};
/** Knative reads the protocol from a port's name. */
const PORT_NAMES = /^(h2c|http1)$/;
const SCALING = 'autoscaling.knative.dev/';

const WITHOUT_EFFECT: Record<string, string[]> = {
  'Knative runs the pods': ['deployment', 'statefulSet'],
  [`Knative scales by spec.autoscaling's bounds and the resource's ${SCALING} annotations`]: [
    'replicas',
    'autoscaling.targetCPUUtilizationPercentage',
    'autoscaling.targetMemoryUtilizationPercentage',
    'autoscaling.metrics',
    'autoscaling.behavior',
  ],
  'Knative routes the traffic, through Services of its own': [
    'route',
    'monitoring',
    'networkPolicy.namespaceLabels',
    'networkPolicy.fromLabels',
    ...['nodePort', 'ports', 'annotations', 'sessionAffinity'].map((key) => `service.${key}`),
  ],
  'Knative ends TLS in front of the pods': ['service.certificate', 'service.certificateSecretRef'],
};

function explainUnused({ spec, inputs }: Component): void {
  for (const [reason, fields] of Object.entries(WITHOUT_EFFECT)) {
    for (const field of fields) inputs.ignore(`spec.${field}`, reason);
  }
  const unmet = {
    manageTLS: spec.manageTLS,
    'service.type': (spec.service?.type ?? 'ClusterIP') !== 'ClusterIP',
    'networkPolicy.disable': spec.networkPolicy?.disable === false,
    'topologySpreadConstraints.disableOperatorDefaults':
      spec.topologySpreadConstraints?.disableOperatorDefaults === false,
    'service.portName': !PORT_NAMES.test(spec.service?.portName ?? 'http1'),
  };
  for (const [field, asked] of Object.entries(unmet)) {
    if (asked) inputs.ignore(`spec.${field}`, 'a Knative Service cannot have this value');
  }
}

function templateOf(component: Component, account: Account): object {
  const { spec, copied } = component;
  const { name, targetPort } = mainPortOf(spec);
  const { minReplicas, maxReplicas } = spec.autoscaling ?? {};
  const port = { containerPort: targetPort, name: PORT_NAMES.test(name) ? name : undefined };
  return {
    metadata: {
      labels: labelsOf(component),
      annotations: {
        ...copied.annotations,
        ...(minReplicas !== undefined && { [`${SCALING}min-scale`]: String(minReplicas) }),
        ...(maxReplicas !== undefined && { [`${SCALING}max-scale`]: String(maxReplicas) }),
      },
    },
    spec: {
      ...podSettingsOf(component, account),
      ...requestedPlacement(component),
      containers: [{ ...applicationOf(component), ports: [port] }, ...(spec.sidecarContainers ?? [])],
    },
  };
}

/** Any change to a template makes a new revision, so an adopted one stays until the user's inputs change. */
function unlessAdopted({ inputs, name }: Component, template: object): object {
  const digest = hash('sha256', JSON.stringify(template));
  const adopted = inputs.inherited(optional.KnativeService, name, 'template', ({ spec }) => ({
    digest,
    template: spec.template as Record<string, Json>,
  }));
  return adopted?.digest === digest ? adopted.template : template;
}

export function knativeServiceOf(component: Component, account: Account): KubeObject {
  explainUnused(component);
  const head = headOf(component, optional.KnativeService, {
    labels: component.spec.expose ? {} : CLUSTER_LOCAL,
  });
  // Knative takes scaling annotations on the template only.
  head.metadata.annotations = Object.fromEntries(
    Object.entries(component.copied.annotations).filter(([key]) => !key.startsWith(SCALING)),
  );
  return { ...head, spec: { template: unlessAdopted(component, templateOf(component, account)) } };
}

/** A condition of a Knative Service, once it speaks of the current spec. */
export function knativeCondition(service: KnativeService | undefined, type: string): Condition | undefined {
  if (service?.status?.observedGeneration !== service?.metadata.generation) return undefined;
  return service?.status?.conditions?.find((condition) => condition.type === type);
}
