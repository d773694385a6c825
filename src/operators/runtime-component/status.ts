import { type Json, kinds, type Summary } from '../../index.ts';
import { optional } from './apis.ts';
import { knativeCondition } from './knative.ts';

export interface Settings {
  runsAs: 'Deployment' | 'StatefulSet' | 'Knative';
  image: string;
  pullSecrets: string[];
  /** The names of the Secrets. */
  binding?: string;
  certificate?: string;
  host?: string;
  uri?: string;
  tlsOnPlainPort?: boolean;
}

/** The release of the Runtime Component Operator whose API this is. */
export const versions: Json = { reconciled: '1.6.2' };

export function condition(type: string, holds: boolean, reason: string, message = ''): Json {
  return { type, status: holds ? 'True' : 'False', reason, message };
}

function knativeReady({ live, resource }: Summary<Settings, never>): Json {
  const service = live(optional.KnativeService, resource.metadata.name);
  const ready = knativeCondition(service, 'Ready');
  if (ready?.status === 'True') return condition('ResourcesReady', true, 'ServiceReady');
  const unknown = service ? 'ServiceStatusNotFound' : 'ServiceNotCreated';
  return condition(
    'ResourcesReady',
    false,
    ready ? ready.reason || 'ServiceNotReady' : unknown,
    ready?.message,
  );
}

function replicasReady(summary: Summary<Settings, never>, runsAs: 'Deployment' | 'StatefulSet'): Json {
  const { name } = summary.resource.metadata;
  const workload =
    runsAs === 'Deployment' ? summary.live(kinds.Deployment, name) : summary.live(kinds.StatefulSet, name);
  if (!workload) return condition('ResourcesReady', false, 'NotCreated');
  const wanted = workload.spec.replicas ?? 1;
  const { replicas = 0, readyReplicas = 0, observedGeneration } = workload.status ?? {};
  const message = `${runsAs} replicas ready: ${readyReplicas}/${wanted}`;
  if (replicas > wanted || summary.rolling || observedGeneration !== workload.metadata.generation) {
    return condition('ResourcesReady', false, 'ReplicaSetUpdating', message);
  }
  const serving = readyReplicas >= wanted && summary.state !== 'reconciling';
  return condition(
    'ResourcesReady',
    serving,
    serving ? 'MinimumReplicasAvailable' : 'MinimumReplicasUnavailable',
    message,
  );
}

/** The fields and conditions that scripts written for the Runtime Component Operator read. */
export function status(summary: Summary<Settings, never>): Record<string, Json | undefined> {
  const { settings, state, message } = summary;
  const reconciled =
    state === 'stalled'
      ? condition('Reconciled', false, 'Stalled', message)
      : condition('Reconciled', true, 'Applied');
  if (!settings) {
    return { conditions: [reconciled, condition('ResourcesReady', false, 'ApplicationNotReconciled')] };
  }
  const { runsAs, image, pullSecrets, binding, certificate, host, uri, tlsOnPlainPort } = settings;
  const warning = 'manageTLS is on, but 9080 is a port for plain HTTP';
  return {
    conditions: [
      reconciled,
      runsAs === 'Knative' ? knativeReady(summary) : replicasReady(summary, runsAs),
      ...(tlsOnPlainPort ? [condition('Warning', true, 'PlainHttpPort', warning)] : []),
    ],
    imageReference: image,
    endpoints: uri ? [{ name: 'Ingress', scope: 'External', type: 'Application', uri }] : undefined,
    binding: binding ? { name: binding } : undefined,
    references: {
      ...(pullSecrets.length > 0 && { saPullSecretName: pullSecrets.join() }),
      ...(certificate && { svcCertSecretName: certificate }),
      ...(host && { routeHost: host }),
    },
    versions,
    reconcileInterval: undefined,
  };
}
