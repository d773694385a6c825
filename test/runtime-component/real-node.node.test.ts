import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runtimeComponent } from '../../src/operators/runtime-component/index.ts';
import { BUSYBOX, busyboxImage, test } from '../support/real-node/index.ts';

const PODS = ['shop-0', 'shop-1', 'shop-2'];

test('running pods get a volume one at a time, and it then grows under them', async ({ start, expect }) => {
  const bed = await start({ operators: [runtimeComponent], images: [busyboxImage()] });
  const shop = await bed.apply({
    apiVersion: 'rc.app.stacks/v1',
    kind: 'RuntimeComponent',
    metadata: { name: 'shop' },
    spec: {
      applicationImage: BUSYBOX,
      replicas: 3,
      manageTLS: false,
      statefulSet: {},
      securityContext: { runAsUser: 0, runAsNonRoot: false },
    },
  });
  await bed.ready(shop, 120_000);

  const record = await bed.recordPods();
  await bed.patch(shop, { spec: { statefulSet: { storage: { size: '100Mi', mountPath: '/logs' } } } });
  await bed.ready(shop, 180_000);
  expect(record).toEqual({ restarted: PODS, lowestReady: 2 });
  for (const pod of PODS) {
    expect(await bed.kubectl(['exec', pod, '--', 'sh', '-c', 'hostname > /logs/by'])).toMatchObject({
      code: 0,
    });
  }

  await bed.patch(shop, { spec: { statefulSet: { storage: { size: '200Mi' } } } });
  await bed.ready(shop);
  const claims = await bed.list('PersistentVolumeClaim');
  expect(claims.map(({ status }) => status.capacity.storage)).toEqual(['200Mi', '200Mi', '200Mi']);
  const writers = claims.map(({ metadata }) =>
    readFileSync(join(bed.node.claimPath(metadata.name), 'by'), 'utf8'),
  );
  expect(writers).toEqual(PODS.map((pod) => `${pod}\n`));
  expect(record.restarted).toEqual(PODS);
  // This count comes from the StatefulSet's status, which may lag behind its pods.
  await bed.eventually(async () =>
    expect((await bed.condition(shop, 'ResourcesReady')).message).toContain('3/3'),
  );
  await bed.quiet();
});
