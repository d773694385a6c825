import { setTimeout as sleep } from 'node:timers/promises';
import { test } from '../kube/link.ts';
import { flock, manifest, uids } from './flock.ts';

test.concurrent.for([
  [
    'a scale-down that was taken back',
    { size: 2 },
    (bed: any) => bed.patch('Flock/f', { spec: { size: 3 } }),
  ],
  [
    'a rollout while another pod has gone down',
    { image: 'flock:2' },
    (bed: any) => bed.node.holdUnready((pod: any) => pod.metadata.name === 'f-0'),
  ],
] as const)(
  'with a stale cache, no pod is stopped for %s',
  async ([, change, unseen], { linked: { bed, link }, expect }) => {
    let held = false;
    let steered = 0;
    const steer = async () => {
      steered++;
      return held ? { state: 'waiting', message: 'held' } : { state: 'done' };
    };
    const connection = { ...bed.connection, server: link.url };
    await bed.operator.restart({ operators: [flock({ hooks: { steer } }).operator], connection });
    await bed.apply(manifest({ shape: 'pods' }));
    await bed.ready('Flock/f');
    const pods = await uids(bed, 'Pod');
    held = true;
    await bed.patch('Flock/f', { spec: change });
    await bed.eventually(async () => (await bed.condition('Flock/f', 'Reconciling')).message === 'held');

    link.silence();
    await unseen(bed);
    if ('image' in change) await bed.condition('Pod/f-0', 'Ready', 'False');
    held = false;
    steered = 0;
    await bed.eventually(() => steered > 0);
    await sleep(1000);
    expect(await uids(bed, 'Pod')).toEqual(pods);
  },
);
