import { isIP } from 'node:net';
import type { Address } from '../../kube/client.ts';
import type { Pod, Service } from '../../kube/kinds.ts';
import { hasLabels } from '../../kube/object.ts';

export interface Directory {
  service(address: Address): Service | undefined;
  pods(namespace: string): readonly Pod[];
}

export function isReady(pod: Pod): boolean {
  const ready = pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  return ready === true && !pod.metadata.deletionTimestamp;
}

function endpointsOf(service: Service | undefined, directory: Directory): Pod[] {
  const selector = service?.spec.selector;
  if (!selector) return [];
  return directory
    .pods(service.metadata.namespace ?? '')
    .filter((pod) => hasLabels(pod.metadata.labels, selector))
    .filter((pod) => service.spec.publishNotReadyAddresses || isReady(pod));
}

/**
 * The pod addresses that a name leads to from `namespace`. With no proxy here, a Service stands for the
 * pods that it would send traffic to.
 */
export function resolveName(name: string, namespace: string, directory: Directory): string[] {
  if (isIP(name)) return [name];
  const relative = name.replace(/\.svc(\.cluster\.local\.?)?$/, '');
  const searched = relative === name ? [`${name}.${namespace}`, name] : [relative];
  for (const candidate of searched) {
    const [space, service = '', host, ...excess] = candidate.split('.').reverse();
    const found = endpointsOf(directory.service({ namespace: space, name: service }), directory)
      .filter(({ spec }) => host === undefined || (spec.hostname === host && spec.subdomain === service))
      .flatMap((pod) => pod.status?.podIP ?? []);
    if (found.length > 0 && excess.length === 0) return found;
  }
  return [];
}
