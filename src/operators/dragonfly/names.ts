import type { k8s, Labels } from '../../index.ts';

export const VERSION = 'v1.39.0';
export const CONTAINER = 'dragonfly';
export const CLIENT_PORT = 6379;
/** Has no password and no TLS. The operator, the probes and replication use it. */
export const ADMIN_PORT = 9999;

export const ROLE_LABEL = 'role';
export const MASTER_IP_LABEL = 'master-ip';
export const REPLICATION_GATE = 'dragonflydb.io/replication-ready';

export const commonLabels: Labels = {
  'app.kubernetes.io/name': 'dragonfly',
  'app.kubernetes.io/part-of': 'dragonfly',
};

export function selectorLabels(name: string): Labels {
  return { app: name, ...commonLabels };
}

export function objectLabels(name: string): Labels {
  return {
    ...selectorLabels(name),
    'app.kubernetes.io/component': 'dragonfly',
    'app.kubernetes.io/instance': name,
    'app.kubernetes.io/managed-by': 'dragonfly-operator',
    'app.kubernetes.io/version': VERSION,
  };
}

export function dragonflyIn(pod: k8s.V1PodSpec | undefined): k8s.V1Container | undefined {
  return pod?.containers.find(({ name }) => name === CONTAINER);
}
