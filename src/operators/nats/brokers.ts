import type { Inputs, Pod, Service } from '../../index.ts';
import { hasLabels, kinds } from '../../index.ts';
import { NATS_PORT } from './server.ts';

/** A NATS server that the operator may call. */
export interface Broker {
  ip: string;
  port: number;
}

/**
 * The running pods behind `natsSvc`. The name is the user's text, so it is never resolved: it must name a
 * Service of the resource's own namespace, whose selector leads to the pods.
 */
export function findBrokers(natsSvc: string | undefined, namespace: string, inputs: Inputs): Broker[] {
  const [name = '', itsNamespace = namespace, svc = 'svc'] = natsSvc?.split('.') ?? [];
  if (!name || itsNamespace !== namespace || svc !== 'svc') return [];
  const service = inputs.get(kinds.Service, name);
  const selector = service?.spec.selector ?? {};
  if (!service || service.spec.type === 'ExternalName' || Object.keys(selector).length === 0) return [];
  return inputs
    .list(kinds.Pod, namespace)
    .filter(({ metadata }) => hasLabels(metadata.labels, selector))
    .flatMap((pod) => {
      const [ip, port] = [pod.status?.podIP, targetPort(service, pod)];
      return ip && port && pod.status?.phase === 'Running' ? [{ ip, port }] : [];
    });
}

function targetPort({ spec }: Service, pod: Pod): number | undefined {
  if (spec.clusterIP === 'None') return NATS_PORT;
  const target = spec.ports?.find(({ port }) => port === NATS_PORT)?.targetPort;
  if (typeof target !== 'string') return target;
  return pod.spec.containers.flatMap(({ ports = [] }) => ports).find(({ name }) => name === target)
    ?.containerPort;
}
