import { expect } from 'vitest';
import type { Bed } from '../support/index.ts';
import { livePods, TILL } from './support.ts';

export const THREE = { replicas: 3, statefulSet: {} };
export const withVolume = (size: string) => ({ statefulSet: { storage: { size, mountPath: '/logs' } } });

/** Every pod is ready, on a claim of its own of this size. */
export async function expectVolumes(bed: Bed, size: string) {
  await bed.ready(TILL);
  const ordinals = [0, 1, 2];
  const pods = await livePods(bed);
  expect(
    pods.map(({ spec }) => spec.volumes.find(({ name }) => name === 'pvc')?.persistentVolumeClaim.claimName),
  ).toEqual(ordinals.map((ordinal) => `pvc-till-${ordinal}`));
  for (const { spec } of pods)
    expect(spec.containers[0].volumeMounts).toContainEqual({ name: 'pvc', mountPath: '/logs' });
  const claims = await bed.list('PersistentVolumeClaim');
  expect(claims.map(({ status }) => status.capacity.storage)).toEqual(ordinals.map(() => size));
  const { spec } = await bed.get('StatefulSet/till');
  expect(spec).toMatchObject({
    replicas: 3,
    volumeClaimTemplates: [{ spec: { resources: { requests: { storage: size } } } }],
  });
}
