import { describe } from 'vitest';
import { renderOffline } from '../../src/engine/render/offline.ts';
import { test } from '../support/index.ts';
import { flock, manifest, planOf, type Shape, shapes, uids, withFlock } from './flock.ts';

/** Makes a flock's objects as an earlier operator would have: by plain creates, with other pods and defaults. */
async function leaveBehind(bed: any, shape: Shape) {
  const document = manifest({ shape, size: 2, storage: { size: '1Gi' } });
  const resource = await bed.create({
    ...document,
    metadata: { name: 'f', finalizers: ['old.example/finalizer'] },
  });
  await bed.patch('Flock/f', { status: { phase: 'Running' } }, { manager: 'old', subresource: 'status' });
  const ownerReferences = [
    {
      apiVersion: resource.apiVersion,
      kind: 'Flock',
      name: 'f',
      uid: resource.metadata.uid,
      controller: true,
    },
  ];
  for (const object of (await renderOffline(flock({ release: 0, hookless: true }).operator, document, []))
    .objects as any[]) {
    Object.assign(object.metadata, { ownerReferences, annotations: undefined });
    if (object.kind === 'StatefulSet') object.spec.template.metadata.annotations = undefined;
    if (object.kind === 'Pod') object.metadata.name += '-x7k2p';
    if (object.kind === 'Service') object.spec.type = 'LoadBalancer';
    if (object.kind === 'ConfigMap')
      Object.assign(object, { data: { old: 'x' } }).metadata.labels = undefined;
    await bed.create(object, { manager: 'old' });
  }
  await bed.eventually(
    async () => (await bed.list('Pod')).filter((pod: any) => pod.status.podIP).length === 2,
  );
}

describe.concurrent.each(shapes)('with members as %s', (shape) => {
  test('taking over restarts no pod, also through scaling, until the user changes one', async ({
    start,
    expect,
  }) => {
    const setup = withFlock({}, { running: false });
    const bed = await start(setup);
    await bed.setLoadBalancerClass('cloud.example/lb');
    await leaveBehind(bed, shape);
    const service = await bed.get('Service/f');
    const pods = await bed.recordPods();
    const plan = await planOf(bed, setup.operators[0], await bed.get('Flock/f'));
    expect([plan.restarts, plan.refused]).toEqual([[], []]);
    expect(plan.changes.filter(({ action }) => action === 'adopt').map(({ object }) => object)).toContain(
      'Service/f',
    );

    await bed.operator.start();
    const { metadata, status } = await bed.ready('Flock/f');
    await bed.operator.restart();
    await bed.quiet(700);
    expect([metadata.finalizers, status.phase, setup.journal]).toEqual([undefined, 'Running', []]);
    expect((await bed.get('ConfigMap/f')).data).toEqual({ motd: 'hello' });
    expect(
      (await bed.list('PersistentVolumeClaim')).flatMap((claim) => claim.metadata.ownerReferences ?? []),
    ).toEqual([]);

    await bed.patch('Flock/f', {
      spec: { size: 3, storage: { size: '2Gi' }, service: { ports: [{ name: 'client', port: 81 }] } },
    });
    await bed.ready('Flock/f');
    expect(pods.restarted).toEqual([]);
    const { clusterIP, type, loadBalancerClass } = service.spec;
    expect((await bed.get('Service/f')).spec).toMatchObject({
      clusterIP,
      type,
      loadBalancerClass,
      ports: [{ port: 81 }],
    });

    await bed.patch('Flock/f', { spec: { image: 'flock:2' } });
    await bed.ready('Flock/f');
    expect(pods.restarted).toHaveLength(3);
    expect((await bed.list('Pod')).map((pod) => pod.spec.containers[0].args)).toEqual(
      Array(3).fill(['--release=1']),
    );
  });

  test('a release that renders pods differently restarts none until the user asks', async ({
    start,
    expect,
  }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ shape, size: 2 }));
    await bed.ready('Flock/f');
    const before = await uids(bed, 'Pod');

    await bed.operator.stop();
    await bed.patch('Flock/f', { spec: { size: 3 } });
    await bed.operator.start({ operators: [flock({ release: 2 }).operator] });
    await bed.ready('Flock/f');
    await bed.patch('Flock/f', { spec: { motd: 'bye' } });
    await bed.ready('Flock/f');
    expect(await uids(bed, 'Pod')).toMatchObject(before);

    await bed.annotate('Flock/f', { 'keelson.dev/restart': '1' });
    await bed.eventually(async () =>
      expect((await bed.list('Pod')).map((pod) => pod.spec.containers[0].args)).toEqual(
        Array(3).fill(['--release=2']),
      ),
    );
  });
});

test.concurrent('nothing is taken over while the old operator runs', async ({ start, expect }) => {
  const bed = await start(withFlock({}, { running: false }));
  await leaveBehind(bed, 'ordinals');
  for (const name of ['old', 'unrelated']) {
    const metadata = { name, labels: { app: 'old-operator' } };
    await bed.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { containers: [{ name, image: name }] },
    });
    await bed.ready(`Pod/${name}`);
  }

  await bed.operator.start();
  await bed.eventually(async () =>
    expect((await bed.writes()).map(({ resource }) => resource)).toEqual(['events']),
  );
  expect(await bed.list('Event')).toContainEqual(expect.objectContaining({ reason: 'PredecessorRunning' }));
  await bed.delete('Pod/old');
  await bed.ready('Flock/f');
});

test.concurrent('a record from a later release is left alone', async ({ start, expect }) => {
  const bed = await start(withFlock({}, { running: false }));
  await bed.apply(manifest());
  await bed.patch('Flock/f', { status: { record: { version: 99, novel: true } } }, { subresource: 'status' });
  await bed.operator.start();
  await bed.stalled('Flock/f', 'NewerRecord');
  expect([(await bed.get('Flock/f')).status.record, await bed.list('Service')]).toEqual([
    { version: 99, novel: true },
    [],
  ]);
});
