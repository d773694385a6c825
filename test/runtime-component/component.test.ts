import { X509Certificate } from 'node:crypto';
import { createLeaf } from '../../src/engine/certificates/x509.ts';
import { test } from '../support/index.ts';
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

test.concurrent('with nothing but an image it serves TLS on a plain cluster, and then writes nothing', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  const applied = await bed.apply({ ...till({ manageTLS: undefined }), apiVersion: 'rc.app.stacks/v1beta2' });
  const { spec, status } = await bed.ready(TILL);

  expect(spec).toEqual(applied.spec);
  expect(status).toMatchObject({
    imageReference: spec.applicationImage,
    references: { svcCertSecretName: 'till-svc-tls' },
  });
  const holding = status.conditions.filter((each) => each.status === 'True').map(({ type }) => type);
  expect(holding.sort()).toEqual(['Ready', 'Reconciled', 'ResourcesReady', 'SpecHonored']);
  const certificate = new X509Certificate(await textOf(bed, 'till-svc-tls', 'tls.crt'));
  expect(certificate.checkHost(`till.${bed.namespace}.svc`)).toBeTruthy();
  expect(certificate.verify(new X509Certificate(await textOf(bed, 'till-ca', 'tls.crt')).publicKey)).toBe(
    true,
  );
  await bed.quiet();
  expect(await bed.writesDuring(() => bed.operator.restart().then(() => bed.quiet()))).toEqual([]);
});

test.concurrent('a certificate is renewed when it falls due, under the same CA, and pods load it', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed, { manageTLS: true, replicas: 2 });
  const [cert, key] = await Promise.all(['tls.crt', 'tls.key'].map((file) => textOf(bed, 'till-ca', file)));
  const pods = await bed.recordPods(PODS);
  const before = await uidsOf(bed, 'Pod');

  // Its life began five minutes ago, so two thirds of it are over in about five seconds.
  const ageing = await createLeaf({ commonName: 'till', hours: 157 / 3600 }, { cert, key });
  await bed.patch('Secret/till-svc-tls', { stringData: { 'tls.crt': ageing.cert, 'tls.key': ageing.key } });

  await bed.eventually(async () => (await textOf(bed, 'till-svc-tls', 'tls.crt')) !== ageing.cert);
  const renewed = new X509Certificate(await textOf(bed, 'till-svc-tls', 'tls.crt'));
  expect(renewed.verify(new X509Certificate(cert).publicKey)).toBe(true);
  await replaced(bed, before);
  expect(pods.lowestReady).toBe(2);
});

test.concurrent('an autoscaler keeps the count that it chose, from the moment it is turned on', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed, { replicas: 3 });
  const pods = await bed.recordPods(PODS);
  await change(bed, { replicas: null, autoscaling: { minReplicas: 2, maxReplicas: 5 } });
  expect((await bed.get('HorizontalPodAutoscaler/till')).spec.scaleTargetRef.kind).toBe('Deployment');

  await bed.patch(
    'Deployment/till',
    { spec: { replicas: 4 } },
    { subresource: 'scale', manager: 'autoscaler' },
  );
  await bed.eventually(async () => (await bed.get('Deployment/till')).status.readyReplicas === 4);
  await change(bed, { service: { annotations: { touched: 'yes' } } });
  expect(pods.restarted).toEqual([]);

  await change(bed, { statefulSet: {} });
  expect((await bed.get('StatefulSet/till')).spec.replicas).toBe(4);
  expect((await bed.get('HorizontalPodAutoscaler/till')).spec.scaleTargetRef.kind).toBe('StatefulSet');
});

test.concurrent('a pull secret rolls the pods, and removing it leaves the entries of others', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed);
  const listed = ({ imagePullSecrets = [] }: any) => imagePullSecrets.map(({ name }) => name);
  await bed.patch(
    'ServiceAccount/till',
    { imagePullSecrets: [{ name: 'platform' }] },
    { manager: 'platform' },
  );

  await bed.patch(TILL, { spec: { pullSecret: 'private' } });
  expect((await bed.stalled(TILL, 'MissingInput')).message).toMatch(/spec\.pullSecret.*private/);
  await bed.apply(secret('private'));
  await bed.ready(TILL);
  expect((await livePods(bed)).map(({ spec }) => listed(spec))).toEqual([['platform', 'private']]);

  await bed.delete('Secret/private');
  await change(bed, { pullSecret: null });
  expect(listed(await bed.get('ServiceAccount/till'))).toEqual(['platform']);
  expect((await livePods(bed)).map(({ spec }) => listed(spec))).toEqual([['platform']]);
  await bed.quiet();
});

test.concurrent('it changes from Deployment to StatefulSet and back with every pod serving', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed, { replicas: 2 });
  const pods = await bed.recordPods(PODS);

  await change(bed, { statefulSet: {} });
  await bed.gone('Deployment/till');
  await change(bed, { statefulSet: null });
  await bed.gone('StatefulSet/till');
  await bed.gone('Service/till-headless');
  expect(pods.lowestReady).toBe(2);
});

test.concurrent('the strategy changes to Recreate although Kubernetes filled in the rolling one', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed);
  await change(bed, { deployment: { updateStrategy: { type: 'Recreate' } } });
  expect((await bed.get('Deployment/till')).spec.strategy).toEqual({ type: 'Recreate' });
});

test.concurrent("editing the resource's labels and annotations restarts nothing, and removing them shows", async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed, {}, { annotations: { owner: 'ada' } });
  const before = await uidsOf(bed, 'Pod');
  expect((await livePods(bed))[0].metadata.annotations).toMatchObject({ owner: 'ada' });

  await bed.patch(TILL, { metadata: { labels: { team: 'shop' }, annotations: { owner: null } } });
  await bed.eventually(async () => (await bed.get('Deployment/till')).metadata.labels?.team === 'shop');
  // The generation stays, so no condition tells when the pass has ended.
  await bed.eventually(() => bed.quiet());
  await bed.ready(TILL);
  expect((await bed.get('Service/till')).metadata.annotations).not.toHaveProperty('owner');
  expect(await uidsOf(bed, 'Pod')).toEqual(before);

  await change(bed, { applicationImage: 'registry.example.com/till:2' });
  expect((await livePods(bed))[0].metadata.labels).toMatchObject({ team: 'shop' });
});

test.concurrent("a user's own autoscaler of the same name is neither deleted nor overwritten", async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  const theirs = await bed.apply({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'till' },
    spec: { maxReplicas: 7, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'till' } },
  });
  await running(bed);
  await bed.patch(TILL, { spec: { autoscaling: { maxReplicas: 2 } } });
  expect((await bed.stalled(TILL)).message).toContain('HorizontalPodAutoscaler/till');
  expect(await bed.get(theirs)).toEqual(theirs);
});

test.concurrent('asking for Knative or Prometheus where they are absent is reported, and deletes nothing', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed, { monitoring: {} });
  expect((await bed.condition(TILL, 'SpecHonored', 'False')).message).toMatch(
    /spec\.monitoring.*ServiceMonitor/,
  );

  const writes = await bed.writesDuring(async () => {
    await bed.patch(TILL, { spec: { createKnativeService: true } });
    expect((await bed.stalled(TILL)).message).toMatch(/spec\.createKnativeService.*install/);
  });
  expect(writes.filter(({ resource }) => !['runtimecomponents', 'events'].includes(resource))).toEqual([]);
});

test.concurrent('a release that never gets ready is not reported as ready', async ({ start }) => {
  const bed = await start({ operators });
  await running(bed);
  await bed.patch(TILL, { spec: { applicationImage: 'registry.example.com/unready:2' } });
  await bed.eventually(async () => (await livePods(bed)).length === 2);
  await bed.condition(TILL, 'Ready', 'False');
  await bed.condition(TILL, 'ResourcesReady', 'False', 'ReplicaSetUpdating');
  await change(bed, { applicationImage: 'registry.example.com/till:3' });
});

test.concurrent("pods follow the pull secrets of the user's own account, which must exist", async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await bed.apply([
    secret('ours'),
    till({ pullSecret: 'ours', serviceAccount: { name: 'mine', skipPullSecretValidation: true } }),
  ]);
  expect((await bed.stalled(TILL)).message).toContain('ServiceAccount/mine does not exist');
  await bed.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'mine' } });
  await bed.ready(TILL);
  const before = await uidsOf(bed, 'Pod');

  await bed.patch('ServiceAccount/mine', { imagePullSecrets: [{ name: 'theirs' }] });
  const [pod] = await replaced(bed, before);
  expect(pod.spec.imagePullSecrets).toEqual([{ name: 'ours' }, { name: 'theirs' }]);
});
