import { expect, test } from 'vitest';
import { renderOffline } from '../../engine/render/offline.ts';
import { runtimeComponent } from './index.ts';
import { componentSpec } from './schema.ts';

async function rendered(spec: object, { metadata = {}, others = [], options = {} }: any = {}) {
  const resource = {
    apiVersion: 'rc.app.stacks/v1',
    kind: 'RuntimeComponent',
    metadata: { name: 'till', namespace: 'prod', ...metadata },
    spec: { applicationImage: 'till:1', manageTLS: false, ...spec },
  };
  const { objects, notices } = await renderOffline(runtimeComponent, resource, others, { options });
  const find = (kind: string, name = 'till'): any =>
    objects.find((o) => o.kind === kind && o.metadata.name === name);
  const workload = find('Deployment') ?? find('StatefulSet') ?? find('Service');
  const pod = workload.spec.template.spec;
  return { find, workload, pod, app: pod.containers[0], ignored: notices.map(({ path }) => path) };
}

const secret = (name: string, stringData = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});
const decoded = ({ data }) => Object.fromEntries(Object.entries<string>(data).map(([k, v]) => [k, atob(v)]));

test('all 34 fields take effect, or say which other field prevents it', async () => {
  const spec = {
    applicationImage: 'till:1',
    applicationName: 'shop',
    applicationVersion: '1.2',
    pullPolicy: 'Always',
    pullSecret: 'registry',
    serviceAccountName: 'older',
    serviceAccount: { mountToken: false },
    createKnativeService: false,
    expose: true,
    manageTLS: true,
    replicas: 2,
    autoscaling: {
      maxReplicas: 4,
      targetMemoryUtilizationPercentage: 70,
      targetCPUUtilizationPercentage: 60,
    },
    resources: { limits: { cpu: 1 } },
    probes: { readiness: {} },
    deployment: { annotations: { a: 'b' } },
    statefulSet: { storage: { size: '1Gi', className: 'fast', mountPath: '/data' } },
    service: { port: 443, targetPort: 8443 },
    route: { host: 'till.example.com', certificateSecretRef: 'public' },
    networkPolicy: { fromLabels: { tier: 'edge' } },
    monitoring: { labels: { team: 'shop' } },
    env: [{ name: 'TLS_DIR', value: '/tls' }],
    envFrom: [{ configMapRef: { name: 'settings' } }],
    volumes: [{ name: 'scratch', emptyDir: {} }],
    volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
    initContainers: [{ name: 'migrate', image: 'migrate:1' }],
    sidecarContainers: [{ name: 'proxy', image: 'proxy:1' }],
    affinity: { architecture: ['arm64'] },
    securityContext: { runAsUser: 1001 },
    topologySpreadConstraints: { disableOperatorDefaults: true },
    disableServiceLinks: true,
    tolerations: [{ operator: 'Exists' }],
    dns: { policy: 'Default', config: { searches: ['example.com'] } },
    hostAliases: [{ ip: '192.0.2.1', hostnames: ['bank'] }],
    priorityClassName: 'high',
  };
  expect(Object.keys(spec)).toEqual(Object.keys(componentSpec.shape));
  expect(Object.keys(spec)).toHaveLength(34);
  const { find, workload, pod, app, ignored } = await rendered(spec, { others: [secret('registry')] });

  expect(ignored.sort()).toEqual(['spec.deployment', 'spec.replicas', 'spec.serviceAccountName']);
  expect(workload.spec.replicas).toBeUndefined();
  expect(pod).toMatchObject({
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    dnsPolicy: 'Default',
  });
  expect(pod.containers.map(({ name }) => name)).toEqual(['app', 'proxy']);
  expect(app.volumeMounts.map(({ mountPath }) => mountPath)).toEqual(['/scratch', '/tls', '/data']);
  expect(app.securityContext).toMatchObject({ runAsUser: 1001, runAsNonRoot: true });
  expect(find('HorizontalPodAutoscaler').spec).toMatchObject({
    scaleTargetRef: { kind: 'StatefulSet', name: 'till' },
    metrics: [{ resource: { name: 'cpu' } }, { resource: { name: 'memory' } }],
  });
  expect(find('Ingress').spec.tls).toEqual([{ hosts: ['till.example.com'], secretName: 'public' }]);
  expect(find('ServiceMonitor').spec.endpoints).toEqual([
    {
      port: '443-tcp',
      scheme: 'https',
      tlsConfig: { ca: { secret: { name: 'till-svc-tls', key: 'ca.crt' } }, serverName: 'till.prod.svc' },
    },
  ]);
});

test('a default probe asks the port that the application listens on, and zero overrides a default', async () => {
  const probes = { liveness: { initialDelaySeconds: 0 }, readiness: { tcpSocket: { port: 1 } } };
  const { app } = await rendered({ service: { port: 80, targetPort: 8080 }, probes });
  expect(app.livenessProbe).toMatchObject({
    initialDelaySeconds: 0,
    httpGet: { port: 8080, path: '/health/live' },
  });
  expect(app.readinessProbe.httpGet).toBeUndefined();
  expect(app.startupProbe).toBeUndefined();
});

test('further ports keep their protocol and named target, and their node ports stay out of the headless Service', async () => {
  const port = { port: 53, protocol: 'UDP', appProtocol: 'dns', targetPort: 'dns', nodePort: 30053 };
  const { find } = await rendered({ statefulSet: {}, service: { type: 'NodePort', ports: [port] } });
  expect(find('Service').spec.ports[1]).toEqual({ ...port, name: '53-udp' });
  expect(find('Service', 'till-headless').spec.ports[1]).toEqual({
    ...port,
    name: '53-udp',
    nodePort: undefined,
  });
  expect(find('NetworkPolicy').spec.ingress[0].ports[1]).toEqual({ protocol: 'UDP', port: 'dns' });
});

test('every monitoring endpoint counts, with its credentials', async () => {
  const endpoints = [
    { port: 'admin', oauth2: { tokenUrl: 'https://id.example.com' } },
    { authorization: { type: 'x' } },
  ];
  const { find } = await rendered({ monitoring: { endpoints } });
  expect(find('ServiceMonitor').spec.endpoints).toEqual([
    endpoints[0],
    { ...endpoints[1], port: '8080-tcp' },
  ]);
});

test('exposing a component opens its policy only when the user has not restricted it', async () => {
  const from = async (spec) => (await rendered(spec)).find('NetworkPolicy').spec.ingress[0].from;
  expect(await from({ expose: true })).toEqual([{ namespaceSelector: {} }]);
  expect(
    await from({ expose: true, networkPolicy: { namespaceLabels: { role: 'edge' }, fromLabels: {} } }),
  ).toEqual([{ namespaceSelector: { matchLabels: { role: 'edge' } }, podSelector: { matchLabels: {} } }]);
  expect(await from({ applicationName: 'shop' })).toEqual([
    {
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'prod' } },
      podSelector: { matchLabels: { 'app.kubernetes.io/part-of': 'shop' } },
    },
  ]);
});

test("the resource's labels reach its objects, but cannot detach the policy or pass for a GitOps tool's", async () => {
  const labels = { team: 'shop', 'rc.app.stacks/name': 'other', 'argocd.argoproj.io/instance': 'prod' };
  const { workload, find } = await rendered({}, { metadata: { labels } });
  for (const { metadata } of [workload.spec.template, find('Service')]) {
    expect(metadata.labels).toMatchObject({
      team: 'shop',
      ...find('NetworkPolicy').spec.podSelector.matchLabels,
    });
    expect(metadata.labels['argocd.argoproj.io/instance']).toBeUndefined();
  }
});

test('spread constraints replace only the default with their key, and may repeat a key', async () => {
  const constraints = ['DoNotSchedule', 'ScheduleAnyway'].map((whenUnsatisfiable) => ({
    maxSkew: 2,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable,
  }));
  const { pod } = await rendered({ topologySpreadConstraints: { constraints } });
  expect(pod.topologySpreadConstraints).toMatchObject([
    { topologyKey: 'topology.kubernetes.io/zone' },
    ...constraints,
  ]);
});

test('required node labels and architectures bind every alternative term', async () => {
  const terms = ['a', 'b'].map((key) => ({ matchExpressions: [{ key, operator: 'Exists' }] }));
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } };
  const affinity = {
    nodeAffinity,
    nodeAffinityLabels: { disk: 'ssd, nvme' },
    architecture: ['arm64', 'amd64'],
  };
  const { affinity: result } = (await rendered({ affinity })).pod;
  for (const term of result.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms) {
    expect(term.matchExpressions.map(({ values }) => values)).toEqual([
      undefined,
      ['ssd', 'nvme'],
      ['arm64', 'amd64'],
    ]);
  }
  expect(result.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution).toMatchObject([
    { weight: 2 },
    { weight: 1 },
  ]);
  expect(result.podAntiAffinity).toBeUndefined();
});

test("a pull secret reaches the pods of a user's own account, beside the account's", async () => {
  const account = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'mine' },
    imagePullSecrets: [{ name: 'b' }],
  };
  const others = [account, secret('a'), secret('b')];
  const { pod, find } = await rendered({ pullSecret: 'a', serviceAccount: { name: 'mine' } }, { others });
  expect(pod).toMatchObject({ serviceAccountName: 'mine', imagePullSecrets: [{ name: 'a' }, { name: 'b' }] });
  expect(find('ServiceAccount')).toBeUndefined();
});

test('the binding Secret is built around the values that override it', async () => {
  const others = [secret('till-expose-binding-override', { basePath: 'api', token: 't' })];
  const options = { 'runtime-component.defaultHostname': 'apps.example.com' };
  const { find } = await rendered({ expose: true, service: { bindable: true } }, { others, options });
  expect(decoded(find('Secret', 'till-expose-binding'))).toEqual({
    host: 'till.prod.svc.cluster.local',
    port: '8080',
    protocol: 'http',
    basePath: 'api',
    token: 't',
    uri: 'http://till.prod.svc.cluster.local:8080/api',
    'ingress-uri': 'http://till-prod.apps.example.com/api',
  });
});

test('Knative gets resources, sidecars, placement and bounds, and the rest is named', async () => {
  const { workload, pod, app, ignored } = await rendered({
    createKnativeService: true,
    resources: { limits: { cpu: 1 } },
    sidecarContainers: [{ name: 'proxy', image: 'proxy:1' }],
    tolerations: [{ operator: 'Exists' }],
    autoscaling: { minReplicas: 0, maxReplicas: 9, targetCPUUtilizationPercentage: 50 },
    service: { type: 'ClusterIP', port: 8080, portName: 'web' },
    monitoring: {},
  });
  expect(workload.metadata.labels['networking.knative.dev/visibility']).toBe('cluster-local');
  expect(workload.spec.template.metadata.annotations).toEqual({
    'autoscaling.knative.dev/min-scale': '0',
    'autoscaling.knative.dev/max-scale': '9',
  });
  expect(Object.keys(pod).sort()).toEqual(['containers', 'serviceAccountName', 'tolerations']);
  expect(pod.containers).toHaveLength(2);
  expect(app).toMatchObject({ resources: { limits: { cpu: 1 } }, ports: [{ containerPort: 8080 }] });
  expect(ignored).toEqual([
    'spec.autoscaling.targetCPUUtilizationPercentage',
    'spec.monitoring',
    'spec.service.portName',
  ]);
});

test.for([
  [{ statefulSet: { storage: { mountPath: '/data' } } }, 'spec.statefulSet.storage.size: give a size'],
  [{ statefulSet: { storage: { size: 'lots' } } }, 'spec.statefulSet.storage.size: give a size'],
  [
    { autoscaling: { minReplicas: 3, maxReplicas: 2 } },
    'spec.autoscaling.maxReplicas: set it to minReplicas (3)',
  ],
  [{ replicas: 1_000_000 }, 'spec.replicas'],
] as const)('refuses %j by name', async ([spec, message]) => {
  await expect(rendered(spec)).rejects.toThrow(message);
});
