import { test } from '../support/index.ts';
import { expectVolumes, THREE, withVolume } from './storage.ts';
import { change, livePods, operators, PODS, running, TILL, uidsOf } from './support.ts';

test.concurrent('a volume is added, grown, not shrunk, and removed, with at most one pod down', async ({
  start,
  expect,
}) => {
  const bed = await start({ operators });
  await running(bed, THREE);
  const pods = await bed.recordPods(PODS);

  await change(bed, withVolume('100Mi'));
  await expectVolumes(bed, '100Mi');
  expect(pods.restarted).toEqual(['till-0', 'till-1', 'till-2']);
  const kept = await uidsOf(bed, 'Pod', 'PersistentVolumeClaim');

  await change(bed, withVolume('200Mi'));
  await expectVolumes(bed, '200Mi');

  const writes = await bed.writesDuring(async () => {
    await bed.patch(TILL, { spec: withVolume('50Mi') });
    expect((await bed.stalled(TILL)).message).toMatch(/200Mi.*50Mi|50Mi.*200Mi/);
    await bed.condition(TILL, 'SpecHonored', 'False');
    await bed.operator.restart();
    await bed.quiet();
    await bed.stalled(TILL);
  });
  expect(writes.filter(({ resource }) => !['runtimecomponents', 'events'].includes(resource))).toEqual([]);
  expect(await uidsOf(bed, 'Pod', 'PersistentVolumeClaim')).toEqual(kept);

  await change(bed, { statefulSet: { storage: null } });
  for (const { spec } of await livePods(bed))
    expect(spec.volumes.map(({ name }) => name)).not.toContain('pvc');
  expect(await uidsOf(bed, 'PersistentVolumeClaim')).toEqual(kept.slice(3));
  expect(pods.lowestReady).toBe(2);
});

test.concurrent('adding a volume finishes although another pod is evicted meanwhile', async ({ start }) => {
  const bed = await start({ operators });
  await running(bed, THREE);
  const release = bed.node.hangOnShutdown('till-0');
  await bed.patch(TILL, { spec: withVolume('100Mi') });
  await bed.eventually(async () => (await livePods(bed)).length === 2);

  const evicted = await bed.get('Pod/till-2');
  await bed.delete(evicted);
  await bed.eventually(async () => (await bed.find(evicted))?.metadata.uid !== evicted.metadata.uid);
  release();
  await expectVolumes(bed, '100Mi');
});
