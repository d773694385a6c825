import { expect } from 'vitest';
import { actions } from '../../src/engine/annotations.ts';
import { nameOfMember, type Shape, uids } from './flock.ts';

const storage = (size: string, className?: string) => ({ storage: { size, className } });

async function volumesOf(bed: any) {
  const claims = new Map(
    (await bed.list('PersistentVolumeClaim')).map((claim: any) => [claim.metadata.name, claim]),
  );
  return (await bed.list('Pod')).map((pod: any) =>
    pod.spec.volumes.flatMap(({ persistentVolumeClaim }: any) => {
      const claim: any = claims.get(persistentVolumeClaim?.claimName);
      return claim ? [`${claim.status.capacity.storage} ${claim.spec.storageClassName}`] : [];
    }),
  );
}

export interface Change {
  name: string;
  from: object;
  to: object;
  restarts: boolean;
  /** Only for the shapes that have a StatefulSet. */
  setsOnly?: boolean;
  approve?: boolean;
  check(bed: any, shape: Shape): Promise<void>;
}

/** Changes to a flock of three that Kubernetes cannot make in place. */
export const changes: Change[] = [
  {
    name: 'a volume is added',
    from: {},
    to: storage('1Gi'),
    restarts: true,
    check: async (bed) => expect(await volumesOf(bed)).toEqual(Array(3).fill(['1Gi standard'])),
  },
  {
    name: 'a volume grows',
    from: storage('1Gi'),
    to: storage('2Gi'),
    restarts: false,
    async check(bed) {
      expect(await volumesOf(bed)).toEqual(Array(3).fill(['2Gi standard']));
      for (const set of await bed.list('StatefulSet')) {
        expect(set.spec.volumeClaimTemplates[0].spec.resources.requests.storage).toBe('2Gi');
      }
    },
  },
  {
    name: 'a volume is removed',
    from: storage('1Gi'),
    to: {},
    restarts: true,
    async check(bed, shape) {
      expect(await volumesOf(bed)).toEqual([[], [], []]);
      expect(Object.keys(await uids(bed, 'PersistentVolumeClaim'))).toEqual(
        [0, 1, 2].map((index) => `data-${nameOfMember(shape, index)}`),
      );
    },
  },
  {
    name: 'a volume is rebuilt smaller and in another class',
    from: storage('2Gi'),
    to: storage('1Gi', 'fixed'),
    restarts: true,
    approve: true,
    async check(bed) {
      expect(await volumesOf(bed)).toEqual(Array(3).fill(['1Gi fixed']));
      expect(await bed.list('PersistentVolumeClaim')).toHaveLength(6);
    },
  },
  {
    name: 'the pod management policy changes',
    from: {},
    to: { policy: 'Parallel' },
    restarts: false,
    setsOnly: true,
    async check(bed) {
      expect(
        new Set((await bed.list('StatefulSet')).map((set: any) => set.spec.podManagementPolicy)),
      ).toEqual(new Set(['Parallel']));
    },
  },
];

export async function approve(bed: any) {
  await bed.stalled('Flock/f', 'ApprovalRequired');
  await bed.annotate('Flock/f', { [actions.approve]: (await bed.get('Flock/f')).status.approvals[0].id });
}
