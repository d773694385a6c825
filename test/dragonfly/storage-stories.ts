import { expect } from 'vitest';
import type { Bed, Story } from '../support/index.ts';
import {
  CACHE,
  cache,
  claimOf,
  expectSeedEverywhere,
  leadWith,
  seeded,
  settled,
  startWriter,
  uids,
  watchMasters,
} from './support.ts';

const withVolume = (replicas: number, size?: string) => ({
  replicas,
  snapshot: size && { persistentVolumeClaimSpec: claimOf(size) },
});

async function mountedSizes(bed: Bed) {
  const sizes = (await bed.list('Pod')).map(async ({ spec }) => {
    const [mount] = spec.containers[0].volumeMounts;
    const { claimName } = spec.volumes.find(({ name }: any) => name === mount.name).persistentVolumeClaim;
    return (await bed.get(`PersistentVolumeClaim/${claimName}`)).status.capacity.storage;
  });
  return Promise.all(sizes);
}

async function watchAll(bed: Bed) {
  const [pods, masters, writer] = await Promise.all([bed.recordPods(), watchMasters(bed), startWriter(bed)]);
  return { pods, masters, writer, claims: await uids(bed, 'PersistentVolumeClaim') };
}

type Watched = Awaited<ReturnType<typeof watchAll>>;

/** A change of the snapshot volume under a continuous writer, with the master on the lowest ordinal. */
function story(
  replicas: number,
  from: string | undefined,
  to: string,
  check: (bed: Bed, watched: Watched) => Promise<void>,
): Story<Bed> {
  const watching = new WeakMap<Bed, Watched>();
  return {
    async arrange(bed) {
      await seeded(bed, withVolume(replicas, from));
      await leadWith(bed, 'cache-0');
      watching.set(bed, await watchAll(bed));
    },
    act: (bed) => bed.apply(cache(withVolume(replicas, to))),
    async assert(bed) {
      const watched = watching.get(bed)!;
      await check(bed, watched);
      await watched.writer.expectNothingLost();
      await watched.masters.stop();
      await expectSeedEverywhere(bed);
    },
  };
}

async function expectRolledOnto(bed: Bed, { pods }: Watched, replicas: number, size: string) {
  await settled(bed);
  expect(await mountedSizes(bed)).toEqual(Array(replicas).fill(size));
  expect(pods.restarted.toSorted()).toEqual(Object.keys(await uids(bed)));
  expect(pods.lowestReady).toBeGreaterThanOrEqual(replicas - 1);
}

export const volumeAdded = (replicas: number) =>
  story(replicas, undefined, '1Gi', (bed, watched) => expectRolledOnto(bed, watched, replicas, '1Gi'));

export const volumeGrown = (replicas: number) =>
  story(replicas, '1Gi', '2Gi', async (bed, { pods, claims }) => {
    await settled(bed);
    expect(await mountedSizes(bed)).toEqual(Array(replicas).fill('2Gi'));
    expect(await uids(bed, 'PersistentVolumeClaim')).toEqual(claims);
    expect(pods.restarted).toEqual([]);
  });

export const volumeShrunk = (replicas: number) =>
  story(replicas, '2Gi', '1Gi', async (bed, watched) => {
    expect((await bed.stalled(CACHE)).message).toMatch(/2Gi/);
    expect(watched.pods.restarted).toEqual([]);
    expect(await uids(bed, 'PersistentVolumeClaim')).toEqual(watched.claims);

    await bed.annotate(CACHE, { 'keelson.dev/approve': (await bed.get(CACHE)).status.approvals[0].id });

    await expectRolledOnto(bed, watched, replicas, '1Gi');
  });

export const volumeChanges = [
  { name: 'added', story: volumeAdded(2) },
  { name: 'grown', story: volumeGrown(2) },
  { name: 'shrunk', story: volumeShrunk(2) },
];
