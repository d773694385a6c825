import { type Json, type KubeObject, type k8s, kinds, type Service } from '../../index.ts';
import type { Scope } from './feature.ts';
import { ADMIN_PORT, CLIENT_PORT, objectLabels, ROLE_LABEL, selectorLabels } from './names.ts';

interface Port {
  port: number;
  protocol: string;
}

interface Rule {
  ports?: Port[];
  from?: Json[];
}

export function service({ name, spec, inputs }: Scope): Service {
  const { serviceSpec: own, ownedObjectsMetadata: shared, memcachedPort } = spec;
  const type = own?.type ?? 'ClusterIP';
  if (type === 'ClusterIP' && own?.nodePort) {
    inputs.ignore([own, 'nodePort'], 'a ClusterIP Service has none; set type to NodePort or LoadBalancer');
  }
  const nodePort = (type !== 'ClusterIP' && own?.nodePort) || undefined;
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      name: own?.name || name,
      labels: inputs.overlay({ ...shared?.labels }, own?.labels, objectLabels(name)),
      annotations: inputs.overlay({ ...shared?.annotations }, own?.annotations),
    },
    spec: {
      type,
      selector: { app: name, 'app.kubernetes.io/name': 'dragonfly', [ROLE_LABEL]: 'master' },
      ports: [
        { name: 'redis', port: CLIENT_PORT, nodePort },
        ...(memcachedPort ? [{ name: 'memcached', port: memcachedPort }] : []),
      ],
    },
  };
}

function tcp(port: number): Port {
  return { protocol: 'TCP', port };
}

/** Whom an adopted policy let in as clients: an empty list for anyone, and false for no one. */
function clientsOf(adopted: KubeObject): Json[] | false {
  const { ingress = [] } = adopted.spec as { ingress?: Rule[] };
  const rules = ingress.filter(({ ports }) => ports?.some(({ port }) => port === CLIENT_PORT) ?? true);
  if (!rules.length) return false;
  return rules.every(({ from }) => from?.length) ? rules.flatMap(({ from = [] }) => from) : [];
}

function clientRules({ name, spec, inputs }: Scope): Rule[] {
  const ports = [tcp(CLIENT_PORT), ...(spec.memcachedPort ? [tcp(spec.memcachedPort)] : [])];
  const from = inputs.inherited(kinds.NetworkPolicy, name, 'clients', clientsOf);
  if (from === false) return [];
  if (from) return [{ ports, from: from.length ? from : undefined }];
  const sidecarPorts = (spec.additionalContainers ?? [])
    .flatMap((container) => container.ports ?? [])
    .map(({ containerPort: port, protocol = 'TCP' }) => ({ protocol, port }))
    .filter(({ port }) => port !== ADMIN_PORT && !ports.some((own) => own.port === port));
  return [{ ports: [...ports, ...sidecarPorts] }];
}

/** Closes the admin port. It narrows access for clients only as far as an adopted policy did. */
export function networkPolicy(scope: Scope): KubeObject[] {
  const { name, spec, inputs, metadata } = scope;
  if (!spec.networkPolicyEnabled) return [];
  const podSelector = { matchLabels: selectorLabels(name) };
  const admins: k8s.V1NetworkPolicyPeer[] = [{ podSelector }];
  if (inputs.operatorPods) {
    admins.push({
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': inputs.operatorPods.namespace } },
      podSelector: { matchLabels: inputs.operatorPods.labels },
    });
  }
  const ingress = [...clientRules(scope), { ports: [tcp(ADMIN_PORT)], from: admins }];
  return [
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: metadata(name),
      spec: { podSelector, policyTypes: ['Ingress'], ingress },
    },
  ];
}
