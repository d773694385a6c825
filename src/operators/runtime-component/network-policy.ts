import { isDeepStrictEqual } from 'node:util';
import { type KubeObject, type k8s, kinds, type Labels } from '../../index.ts';
import { type Component, headOf, NAME_LABEL, PART_OF_LABEL } from './component.ts';
import { portsOf } from './services.ts';

type Peer = k8s.V1NetworkPolicyPeer;

const EVERY_NAMESPACE: Peer[] = [{ namespaceSelector: {} }];

function namespaces(matchLabels: Labels): Peer {
  return { namespaceSelector: { matchLabels } };
}

const OPENSHIFT_MONITORING = namespaces({ 'network.openshift.io/policy-group': 'monitoring' });
const OPENSHIFT_ROUTERS = [
  namespaces({ 'policy-group.network.openshift.io/ingress': '' }),
  namespaces({ 'network.openshift.io/policy-group': 'ingress' }),
];

/** Enforcing labels that never applied could shut out the ingress controller, so that waits for an edit. */
function adoptedOpen({ inputs, name }: Component, labels: string): boolean {
  const adoptedWith = inputs.inherited(kinds.NetworkPolicy, name, 'openDespite', ({ spec }) => {
    const { ingress } = spec as { ingress?: { from?: Peer[] }[] };
    return isDeepStrictEqual(ingress?.[0]?.from, EVERY_NAMESPACE) ? labels : '';
  });
  return adoptedWith === labels;
}

function peersOf(component: Component): Peer[] {
  const { spec, inputs, namespace, labels, openShift } = component;
  const { namespaceLabels, fromLabels } = spec.networkPolicy ?? {};
  const chosen = JSON.stringify([namespaceLabels, fromLabels]);
  if (chosen === '[{},{}]') return EVERY_NAMESPACE;
  const peer = {
    ...namespaces(namespaceLabels ?? { 'kubernetes.io/metadata.name': namespace }),
    podSelector: { matchLabels: fromLabels ?? { [PART_OF_LABEL]: String(labels[PART_OF_LABEL]) } },
  };
  if (openShift) return [...(spec.expose ? OPENSHIFT_ROUTERS : []), peer, OPENSHIFT_MONITORING];
  if (!spec.expose) return [peer];
  // Nothing tells where the ingress controller runs.
  if (!namespaceLabels && !fromLabels) return EVERY_NAMESPACE;
  if (adoptedOpen(component, chosen)) {
    const reason =
      'the adopted NetworkPolicy admits every namespace; change either label map to enforce both';
    for (const key of ['namespaceLabels', 'fromLabels']) inputs.ignore(`spec.networkPolicy.${key}`, reason);
    return EVERY_NAMESPACE;
  }
  inputs.warn('spec.networkPolicy: the Ingress works only if these labels admit the ingress controller');
  return [peer];
}

export function networkPolicyOf(component: Component): KubeObject | undefined {
  const { spec, inputs, name } = component;
  if (spec.networkPolicy?.disable) {
    for (const key of ['namespaceLabels', 'fromLabels'])
      inputs.ignore([spec.networkPolicy, key], 'disable is set');
    return undefined;
  }
  const ports = portsOf(spec).map(({ protocol, targetPort }) => ({ protocol, port: targetPort }));
  return {
    ...headOf(component, kinds.NetworkPolicy),
    spec: {
      podSelector: { matchLabels: { [NAME_LABEL]: name } },
      policyTypes: ['Ingress'],
      ingress: [{ from: peersOf(component), ports }],
    },
  };
}
