import type { k8s } from '../../index.ts';
import type { Account } from './account.ts';
import type { Component } from './component.ts';
import { imageOf } from './image.ts';
import { mainPortOf } from './services.ts';

const MICROPROFILE_HEALTH = {
  startup: { path: '/health/started', failureThreshold: 20 },
  readiness: { path: '/health/ready', initialDelaySeconds: 10, failureThreshold: 10 },
  liveness: { path: '/health/live', initialDelaySeconds: 60, failureThreshold: 3 },
};

function probeOf(
  { spec }: Component,
  type: keyof typeof MICROPROFILE_HEALTH,
  scheme: string | undefined,
): k8s.V1Probe | undefined {
  const declared = spec.probes?.[type];
  if (!declared) return undefined;
  const { path, ...timing } = MICROPROFILE_HEALTH[type];
  const probe = { periodSeconds: 10, timeoutSeconds: 2, ...timing, ...declared };
  if (declared.exec ?? declared.grpc ?? declared.tcpSocket) return probe;
  return { ...probe, httpGet: { path, port: mainPortOf(spec).targetPort, scheme, ...declared.httpGet } };
}

function securityContextOf({ spec: { securityContext } }: Component): k8s.V1SecurityContext {
  // Kubernetes refuses to forbid escalation to a container that has these.
  const escalated =
    securityContext?.privileged || securityContext?.capabilities?.add?.includes('CAP_SYS_ADMIN');
  return {
    allowPrivilegeEscalation: Boolean(escalated),
    capabilities: { drop: ['ALL'] },
    privileged: false,
    readOnlyRootFilesystem: false,
    runAsNonRoot: true,
    seccompProfile: { type: 'RuntimeDefault' },
    ...securityContext,
  };
}

/** The application's container, without what differs under Knative: its name and its port. */
export function applicationOf(component: Component, probeScheme?: string): Omit<k8s.V1Container, 'name'> {
  const { spec } = component;
  return {
    image: imageOf(component),
    imagePullPolicy: spec.pullPolicy ?? 'IfNotPresent',
    resources: spec.resources,
    env: spec.env,
    envFrom: spec.envFrom,
    volumeMounts: spec.volumeMounts,
    securityContext: securityContextOf(component),
    startupProbe: probeOf(component, 'startup', probeScheme),
    readinessProbe: probeOf(component, 'readiness', probeScheme),
    livenessProbe: probeOf(component, 'liveness', probeScheme),
  };
}

/** The pod's settings that the spec asks for, and no defaults: Knative refuses many fields unless enabled. */
export function podSettingsOf({ spec }: Component, account: Account): Omit<k8s.V1PodSpec, 'containers'> {
  return {
    serviceAccountName: account.name,
    imagePullSecrets: account.imagePullSecrets,
    automountServiceAccountToken: spec.serviceAccount?.mountToken === false ? false : undefined,
    enableServiceLinks: spec.disableServiceLinks ? false : undefined,
    initContainers: spec.initContainers,
    volumes: spec.volumes,
    tolerations: spec.tolerations,
    hostAliases: spec.hostAliases,
    priorityClassName: spec.priorityClassName,
    dnsPolicy: spec.dns?.policy,
    dnsConfig: spec.dns?.config,
  };
}
