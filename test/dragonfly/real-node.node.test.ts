import { dragonfly } from '../../src/operators/dragonfly/index.ts';
import type { Bed } from '../support/index.ts';
import { DRAGONFLY, dragonflyImage, install, keelsonImage, test } from '../support/real-node/index.ts';
import {
  CACHE,
  expectSeedEverywhere,
  masterOf,
  seeded,
  settled,
  startWriter,
  watchMasters,
} from './support.ts';

const image = await dragonflyImage();
const spec = {
  image: DRAGONFLY,
  imagePullPolicy: 'Never',
  replicas: 3,
  resources: { requests: { cpu: '50m' } },
};

async function rollOutUnderWrites(bed: Bed) {
  const writer = await startWriter(bed);
  const record = await bed.recordPods('app=cache');
  await bed.patch(CACHE, { spec: { env: [{ name: 'RELEASE', value: '2' }] } });
  await bed.ready(CACHE, 180_000);
  await writer.expectNothingLost();
  return record;
}

test.concurrent('the data survives a master that crashes, and one that is cut off', async ({ start }) => {
  const bed = (await start({ operators: [dragonfly], images: [image] })) as unknown as Bed;
  const first = await seeded(bed, spec);
  const masters = await watchMasters(bed);

  await bed.node.crash(first);
  await masterOf(bed, first);
  const second = await settled(bed);
  await expectSeedEverywhere(bed);

  await bed.node.freeze(second);
  await masterOf(bed, second);
  await bed.node.thaw(second);
  await settled(bed);
  await expectSeedEverywhere(bed);
  await masters.stop();
});

test.concurrent('a rollout loses no write that went through the Service', async ({ start, expect }) => {
  const bed = (await start({ operators: [dragonfly], images: [image] })) as unknown as Bed;
  const master = await seeded(bed, spec);
  const { restarted, lowestReady } = await rollOutUnderWrites(bed);
  expect(restarted).toHaveLength(3);
  expect(restarted.at(-1)).toBe(master);
  expect(lowestReady).toBe(2);
  await bed.quiet();
});

test.concurrent('Keelson runs it from a restricted pod, with only the rights in its manifests', async ({
  start,
  expect,
}) => {
  const bed = (await start({
    operators: [dragonfly],
    running: false,
    images: [image, keelsonImage()],
  })) as unknown as Bed;
  const uninstall = await install(bed, 'for-dragonfly', '--watch-namespaces', bed.namespace);

  const first = await seeded(bed, { ...spec, replicas: 2 });
  await bed.node.crash(first);
  await masterOf(bed, first);
  await settled(bed);
  await expectSeedEverywhere(bed);
  expect((await rollOutUnderWrites(bed)).restarted).toHaveLength(2);
  await uninstall();
});
