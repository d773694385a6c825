import { type Bed, test } from '../support/index.ts';
import { change, livePods, operators, PODS, secret, TILL, till, uidsOf } from './support.ts';

const OLD = { manager: 'manager' };
const selector = { 'app.kubernetes.io/instance': 'till' };
// Helm's label on the resource overrode the old operator's own.
const labels = {
  ...selector,
  'rc.app.stacks/name': 'till',
  'app.kubernetes.io/part-of': 'till',
  'app.kubernetes.io/managed-by': 'Helm',
};
const KEPT = [
  'Pod',
  'PersistentVolumeClaim',
  'Service',
  'StatefulSet',
  'Deployment',
  'Ingress',
  'ServiceAccount',
];

/** A component as the Runtime Component Operator 1.6.2 leaves it, defaults written back and all. */
async function leftBehind(bed: Bed, kind: 'Deployment' | 'StatefulSet') {
  const stateful = kind === 'StatefulSet';
  await bed.apply([secret('private'), secret('own', { 'tls.crt': 'a', 'tls.key': 'b' })]);
  const resource = await bed.apply(
    till(
      {
        manageTLS: undefined,
        replicas: 2,
        pullSecret: 'private',
        expose: true,
        networkPolicy: { fromLabels: { tier: 'edge' } },
        service: { type: 'NodePort', certificateSecretRef: 'own' },
        statefulSet: stateful ? { storage: { size: '100Mi', mountPath: '/logs' } } : undefined,
      },
      { labels: { 'app.kubernetes.io/managed-by': 'Helm' } },
    ),
  );
  const defaults = {
    applicationName: 'till',
    pullPolicy: 'IfNotPresent',
    resources: {},
    service: { port: 8080 },
  };
  await bed.patch(TILL, { spec: defaults }, OLD);
  const references = { saPullSecretName: 'private', saResourceVersion: '227', svcCertSecretName: 'own' };
  await bed.patch(TILL, { status: { references } }, { ...OLD, subresource: 'status' });

  const owner = {
    apiVersion: resource.apiVersion,
    kind: resource.kind,
    name: 'till',
    uid: resource.metadata.uid,
  };
  const metadata = { name: 'till', labels, ownerReferences: [{ ...owner, controller: true }] };
  const ports = [{ name: '8080-tcp', port: 8080, targetPort: 8080 }];
  const app = {
    name: 'app',
    image: resource.spec.applicationImage,
    ports: [{ name: '8080-tcp', containerPort: 8080 }],
    env: [
      { name: 'TLS_DIR', value: '/etc/x509/certs' },
      { name: 'SA_RESOURCE_VERSION', value: '227' },
    ],
    volumeMounts: [
      { name: 'svc-certificate', mountPath: '/etc/x509/certs', readOnly: true },
      ...(stateful ? [{ name: 'pvc', mountPath: '/logs' }] : []),
    ],
  };
  const template = {
    metadata: { labels, annotations: { 'rc.app.stacks/secret-own': 'e861f901' } },
    spec: {
      serviceAccountName: 'till',
      containers: [app],
      volumes: [{ name: 'svc-certificate', secret: { secretName: 'own' } }],
    },
  };
  const claim = {
    metadata: { name: 'pvc', namespace: bed.namespace, labels },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '100Mi' } } },
  };
  const path = {
    pathType: 'ImplementationSpecific',
    backend: { service: { name: 'till', port: { name: '8080-tcp' } } },
  };
  const headless = { ...metadata, name: 'till-headless' };
  await bed.create(
    [
      {
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata,
        imagePullSecrets: [{ name: 'private' }, { name: 'platform' }],
      },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { type: 'NodePort', selector, ports } },
      ...(stateful
        ? [
            {
              apiVersion: 'v1',
              kind: 'Service',
              metadata: headless,
              spec: { clusterIP: 'None', selector, ports },
            },
          ]
        : []),
      {
        apiVersion: 'networking.k8s.io/v1',
        kind: 'Ingress',
        metadata,
        spec: { rules: [{ host: 'till-prod.apps.example.com', http: { paths: [path] } }] },
      },
      {
        apiVersion: 'networking.k8s.io/v1',
        kind: 'NetworkPolicy',
        metadata,
        spec: {
          podSelector: { matchLabels: { 'rc.app.stacks/name': 'till' } },
          ingress: [{ ports: [{ port: 8080 }], from: [{ namespaceSelector: {} }] }],
        },
      },
      {
        apiVersion: 'apps/v1',
        kind,
        metadata,
        spec: {
          replicas: 2,
          selector: { matchLabels: selector },
          template,
          ...(stateful && { serviceName: 'till-headless', volumeClaimTemplates: [claim] }),
        },
      },
    ],
    OLD,
  );
  await bed.eventually(async () => (await bed.get(`${kind}/till`)).status.readyReplicas === 2);
}

test.concurrent.for(['Deployment', 'StatefulSet'] as const)(
  'a %s is taken over with no restart and no new address, and the next real change rolls it',
  async (kind, { start, expect }) => {
    const bed = await start({ operators, running: false });
    await leftBehind(bed, kind);
    const specs = () =>
      Promise.all(
        ['Service', 'Ingress', 'NetworkPolicy'].map(async (each) => (await bed.get(`${each}/till`)).spec),
      );
    const before = [await uidsOf(bed, ...KEPT), await specs()];
    const pods = await bed.recordPods(PODS);

    await bed.operator.start();
    await bed.ready(TILL);
    expect((await bed.condition(TILL, 'SpecHonored', 'False')).message).toContain(
      'spec.networkPolicy.fromLabels',
    );
    await bed.quiet();
    expect([await uidsOf(bed, ...KEPT), await specs()]).toEqual(before);
    await change(bed, { replicas: 3 });
    expect(pods.restarted).toEqual([]);

    await change(bed, { pullSecret: null, networkPolicy: { namespaceLabels: {} } });
    expect(pods.restarted).toHaveLength(3);
    for (const { spec } of await livePods(bed)) {
      expect(spec.containers[0].env.map(({ name }) => name)).toEqual(['TLS_DIR']);
      expect(spec.imagePullSecrets).toEqual([{ name: 'platform' }]);
    }
    expect((await bed.get('NetworkPolicy/till')).spec.ingress[0].from[0].podSelector.matchLabels).toEqual({
      tier: 'edge',
    });
  },
);
