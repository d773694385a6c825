// cert-manager, OpenShift, Knative and Prometheus' operator are bare CRDs here, and the tests play their controllers.
import { afterAll, beforeAll, describe } from 'vitest';
import { certManager } from '../../src/index.ts';
import { optional } from '../../src/operators/runtime-component/apis.ts';
import { bareCrd } from '../support/bare-crd.ts';
import {
  type Bed,
  ControlPlane,
  crdsOf,
  startTestbed,
  type TestbedOptions,
  testWith,
} from '../support/index.ts';
import {
  change,
  livePods,
  operators,
  PODS,
  replaced,
  running,
  secret,
  TILL,
  textOf,
  till,
  uidsOf,
} from './support.ts';

const KNATIVE = 'Service.serving.knative.dev/till';

const pem = (text: string) => `-----BEGIN CERTIFICATE-----\n${text}\n-----END CERTIFICATE-----\n`;
const issued = (name: string, version: string) =>
  secret(name, {
    'tls.crt': pem(version) + pem('chain'),
    'tls.key': `key ${version}`,
    'ca.crt': pem(`ca ${version}`),
  });

async function mountedCertificates(bed: Bed) {
  return (await livePods(bed)).map(({ spec }) => spec.volumes.find(({ secret }) => secret).secret.secretName);
}

async function knativeReports(bed: Bed, ...holding: string[]) {
  const { metadata } = await bed.eventually(() => bed.get(KNATIVE));
  const conditions = holding.map((type) => ({ type, status: 'True' }));
  await bed.patch(
    KNATIVE,
    { status: { observedGeneration: metadata.generation, conditions } },
    { subresource: 'status' },
  );
}

// What a cluster serves is the same for all its namespaces, so these tests have a cluster to themselves.
let plane: ControlPlane;
const test = testWith((options?: TestbedOptions) => startTestbed(plane.access, options));
beforeAll(async () => {
  plane = await ControlPlane.start({ crds: [...crdsOf(operators), bareCrd(optional.KnativeService)] });
});
afterAll(() => plane?.stop());

describe('on plain Kubernetes', () => {
  test.concurrent('cert-manager and Prometheus are used once they are installed, under the same CA', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators });
    await running(bed, { manageTLS: true, monitoring: {} });
    const pods = await bed.recordPods(PODS);
    const before = await uidsOf(bed, 'Pod');

    await bed.apply([certManager.Certificate, certManager.Issuer, optional.ServiceMonitor].map(bareCrd));
    await bed.eventually(async () => {
      expect((await bed.get('Certificate/till-svc-tls-cm')).spec.issuerRef).toEqual({ name: 'till-ca' });
      expect((await bed.get('Issuer/till-ca')).spec).toEqual({ ca: { secretName: 'till-ca' } });
      await bed.get('ServiceMonitor/till');
    });
    await bed.condition(TILL, 'SpecHonored');
    expect(pods.restarted).toEqual([]);

    await bed.apply(issued('till-svc-tls-cm', 'one'));
    await replaced(bed, before);
    expect(await mountedCertificates(bed)).toEqual(['till-svc-tls-cm']);
    expect(pods.lowestReady).toBe(1);
    await bed.quiet();
  });

  test.concurrent('pods serve until Knative can, and Knative serves until pods can', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators });
    await running(bed, { expose: true });
    const before = await uidsOf(bed, 'Pod', 'Service', 'Ingress');

    await bed.patch(TILL, { spec: { createKnativeService: true } });
    expect((await bed.condition(TILL, 'Ready', 'False')).message).toMatch(/^waiting for .*Knative/);
    await bed.quiet();
    expect(await uidsOf(bed, 'Pod', 'Service', 'Ingress')).toEqual(before);

    await knativeReports(bed, 'ConfigurationsReady');
    await bed.gone('Service/till');
    await bed.get('Deployment/till');
    const { apiVersion, kind, metadata } = await bed.get(KNATIVE);
    const ownerReferences = [{ apiVersion, kind, name: 'till', uid: metadata.uid, controller: true }];
    const theirs = await bed.create({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'till', labels: metadata.labels, ownerReferences },
      spec: { type: 'ExternalName', externalName: 'gateway.example.com' },
    });
    await knativeReports(bed, 'ConfigurationsReady', 'Ready');
    await bed.ready(TILL);
    await bed.gone('Deployment/till');
    await bed.quiet();
    expect(await bed.get('Service/till')).toEqual(theirs);

    const release = bed.node.holdUnready(() => true);
    await bed.patch(TILL, { spec: { createKnativeService: false } });
    await bed.eventually(() => bed.get('Deployment/till'));
    await bed.condition(TILL, 'Ready', 'False');
    expect(await bed.get('Service/till')).toEqual(theirs);
    release();
    await bed.ready(TILL);
    expect(await bed.find(KNATIVE)).toBeUndefined();
    expect((await bed.get('Service/till')).spec.type).toBe('ClusterIP');
  });
});

describe('on OpenShift with cert-manager', () => {
  const crds = [certManager.Certificate, certManager.Issuer, optional.Route, optional.ImageStream].map(
    bareCrd,
  );

  test.concurrent('pods wait for their certificate, and its renewal reaches them and the Route', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators, crds });
    const route = { host: 'till.example.com', certificateSecretRef: 'public' };
    await bed.apply([issued('public', 'one'), till({ manageTLS: true, expose: true, route })]);
    expect((await bed.condition(TILL, 'Ready', 'False')).message).toContain('Certificate/till-svc-tls-cm');
    expect(await bed.find('Deployment/till')).toBeUndefined();
    await bed.apply(issued('till-svc-tls-cm', 'one'));
    expect((await bed.ready(TILL)).status.endpoints).toMatchObject([{ uri: 'https://till.example.com' }]);
    const before = await uidsOf(bed, 'Pod');

    await bed.apply([issued('public', 'two'), issued('till-svc-tls-cm', 'two')]);
    await replaced(bed, before);
    expect((await bed.get('Route/till')).spec.tls).toEqual({
      termination: 'reencrypt',
      certificate: pem('two'),
      key: 'key two',
      caCertificate: `${pem('ca two')}\n${pem('chain')}`,
      destinationCACertificate: pem('ca two'),
    });
  });

  test.concurrent("a plan shows neither the Route's old private key nor its new one", async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators, crds });
    await bed.apply(issued('public', 'one'));
    await running(bed, { expose: true, route: { termination: 'edge', certificateSecretRef: 'public' } });
    await bed.operator.stop();
    await bed.apply(issued('public', 'two'));
    const { stdout } = await bed.cli(['plan', '-o', 'json']);
    expect(stdout).toContain('spec.tls.key');
    expect(stdout).not.toMatch(/key (one|two)/);
  });

  test.concurrent('dropping the host replaces the Route once', async ({ start, expect }) => {
    const bed = await start({ operators, crds });
    await running(bed, { expose: true, route: { host: 'till.example.com' } });
    const { uid } = (await bed.get('Route/till')).metadata;
    await change(bed, { route: null });
    await bed.eventually(async () => (await bed.get('Route/till')).metadata.uid !== uid);
    await bed.patch('Route/till', { spec: { host: 'assigned.example.com' } }, { manager: 'router' });
    await bed.eventually(async () =>
      expect((await bed.get(TILL)).status.endpoints[0].uri).toBe('http://assigned.example.com'),
    );
    await bed.quiet();
  });

  test.concurrent('pods follow an image stream, and a public image of the same form stays one', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators, crds });
    const stream = await bed.apply({
      apiVersion: 'image.openshift.io/v1',
      kind: 'ImageStream',
      metadata: { name: 'till' },
    });
    await running(bed, { applicationImage: 'library/till' });
    await change(bed, { applicationImage: 'till' });
    const before = await uidsOf(bed, 'Pod');

    const items = [{ image: 'sha256:aa', dockerImageReference: 'registry.example.com/till@sha256:aa' }];
    await bed.patch(stream, { status: { tags: [{ tag: 'latest', items }] } }, { subresource: 'status' });
    const [pod] = await replaced(bed, before);
    expect(pod.spec.containers[0].image).toBe(items[0].dockerImageReference);
  });

  test.concurrent('a Certificate and a Knative Service are taken over with no new issue or revision', async ({
    start,
    expect,
  }) => {
    const bed = await start({ operators, crds, running: false });
    const leftBy = async (resource, object) => {
      const {
        apiVersion,
        kind,
        metadata: { name, uid },
      } = await bed.apply(resource);
      const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
      const metadata = { ...object.metadata, labels: { 'rc.app.stacks/name': name }, ownerReferences };
      return bed.create({ ...object, metadata }, { manager: 'manager' });
    };
    const terms = { duration: '720h0m0s', issuerRef: { name: 'rco-ca-issuer' } };
    const apiVersion = 'cert-manager.io/v1';
    await bed.apply([
      { apiVersion, kind: 'Issuer', metadata: terms.issuerRef, spec: {} },
      issued('safe-svc-tls-cm', 'one'),
    ]);
    const certificate = await leftBy(till({ manageTLS: true }, { name: 'safe' }), {
      apiVersion,
      kind: 'Certificate',
      metadata: { name: 'safe-svc-tls-cm' },
      spec: terms,
    });
    const spec = { template: { spec: { containers: [{ image: 'registry.example.com/till:1' }] } } };
    const resources = { limits: { cpu: 1 } };
    await leftBy(till({ createKnativeService: true, resources }), {
      apiVersion: 'serving.knative.dev/v1',
      kind: 'Service',
      metadata: { name: 'till' },
      spec,
    });

    await bed.operator.start();
    await knativeReports(bed, 'Ready');
    await bed.ready('RuntimeComponent/safe');
    await bed.ready(TILL);
    expect((await bed.get(certificate)).spec).toMatchObject(terms);
    expect((await bed.get(certificate)).spec.usages).toBeUndefined();
    expect((await bed.get(KNATIVE)).spec).toEqual(spec);

    await bed.patch(TILL, { spec: { applicationImage: 'registry.example.com/till:2' } });
    await bed.eventually(async () =>
      expect((await bed.get(KNATIVE)).spec.template.spec.containers).toMatchObject([{ resources }]),
    );
  });

  test.concurrent("a namespace's own issuer signs", async ({ start, expect }) => {
    const bed = await start({ operators, crds });
    const issuer = {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Issuer',
      metadata: { name: 'rco-custom-issuer' },
    };
    await bed.apply([issuer, issued('till-svc-tls-cm', 'one')]);
    await running(bed, { manageTLS: true, service: { bindable: true } });
    expect((await bed.get('Certificate/till-svc-tls-cm')).spec.issuerRef).toEqual({
      name: 'rco-custom-issuer',
    });
    expect(await bed.find('Secret/till-ca')).toBeUndefined();
    expect(await textOf(bed, 'till-expose-binding', 'certificates')).toBe(
      pem('one') + pem('chain') + pem('ca one'),
    );
  });
});

test('OpenShift issues the certificate where cert-manager is absent', async ({ start, expect }) => {
  const bed = await start({
    operators,
    crds: [certManager.Certificate, optional.Route].map(bareCrd),
    running: false,
  });
  await bed.delete(bareCrd(certManager.Certificate));
  await bed.gone(bareCrd(certManager.Certificate));
  await bed.operator.start();
  await bed.apply(till({ manageTLS: true }));
  expect((await bed.condition(TILL, 'Ready', 'False')).message).toContain('OpenShift');
  const { annotations } = (await bed.get('Service/till')).metadata;
  await bed.apply(issued(annotations!['service.beta.openshift.io/serving-cert-secret-name'], 'one'));
  await bed.ready(TILL);
  expect(await mountedCertificates(bed)).toEqual(['till-svc-tls-ocp']);
});
