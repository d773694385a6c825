import type { Flags } from './daemon.ts';

// etcd has no authentication, so it listens on sockets in the private folder, where its clients run too.
// It wants a socket's name to look like a host and a port.
export const ETCD_SOCKET = 'etcd.sock:0';
const PEER_URL = 'unix://peer.sock:0';

export const etcdFlags: Flags = {
  'data-dir': 'etcd',
  'listen-client-urls': `unix://${ETCD_SOCKET}`,
  'advertise-client-urls': `unix://${ETCD_SOCKET}`,
  'listen-peer-urls': PEER_URL,
  'initial-advertise-peer-urls': PEER_URL,
  'initial-cluster': `default=${PEER_URL}`,
  'unsafe-no-fsync': true,
};

export const apiServerFlags: Flags = {
  'etcd-servers': `unix://${ETCD_SOCKET}`,
  'cert-dir': '.',
  'token-auth-file': 'tokens.csv',
  'authorization-mode': 'RBAC',
  'service-account-key-file': 'service-accounts.key',
  'service-account-signing-key-file': 'service-accounts.key',
  'service-account-issuer': 'https://kubernetes.default.svc',
  'service-cluster-ip-range': '10.96.0.0/16',
  // Endpoints may not hold a loopback address.
  'endpoint-reconciler-type': 'none',
  'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
  // Without the node controller, nothing would lift the taint that this puts on a new node.
  'disable-admission-plugins': 'TaintNodesByCondition',
  'allow-privileged': true,
  'audit-policy-file': 'audit-policy.json',
  'audit-log-path': 'audit.log',
  // In megabytes. Readers of the log do not follow a rotation.
  'audit-log-maxsize': 100_000,
  profiling: false,
};

const CONTROLLERS = [
  'clusterrole-aggregation',
  'deployment',
  'disruption',
  'garbagecollector',
  'job',
  'namespace',
  'pv-protection',
  'pvc-protection',
  'replicaset',
  'serviceaccount',
  'statefulset',
];

export function controllerManagerFlags(moreControllers: string[] = []): Flags {
  return {
    kubeconfig: 'controller-manager.kubeconfig',
    // The first mention of a controller counts.
    controllers: [...moreControllers, ...CONTROLLERS].join(','),
    'root-ca-file': 'apiserver.crt',
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 2000,
    'kube-api-burst': 4000,
    'concurrent-statefulset-syncs': 20,
  };
}

export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver', 'controller-manager'] },
    { level: 'None', resources: [{ group: 'authorization.k8s.io' }, { group: 'authentication.k8s.io' }] },
    { level: 'Metadata', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
  ],
};
