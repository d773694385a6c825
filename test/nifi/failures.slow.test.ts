import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { parseManifests } from '../../src/kube/manifest.ts';
import { everyKillPoint, test } from '../support/index.ts';
import {
  durable,
  ETL,
  etl,
  expectNodes,
  NEWER,
  names,
  OLDER,
  podUids,
  propertiesOf,
  running,
  type Scene,
  scene,
} from './support.ts';

vi.setConfig({ testTimeout: 480_000 });

const CASE = '../shared/cases/nifi-scale-down.yaml';
const deleting = durable({ reclaimPolicy: 'Delete' });

const scaleDown = {
  async arrange(bed: Scene) {
    await running(bed, etl([0, 1], deleting));
    bed.nifi.node('etl-1-node').queued = 30;
  },
  act: (bed: Scene) => bed.apply(etl([0], deleting)),
  async assert(bed: Scene) {
    await bed.ready(ETL);
    await expectNodes(bed, [0]);
    expect(bed.nifi.node('etl-0-node').queued).toBe(30);
    await bed.eventually(async () => {
      expect(await names(bed, 'PersistentVolumeClaim')).toEqual(['etl-0-state-storage']);
      expect(await names(bed, 'Secret', 'nodeId')).toEqual(['etl-config-0']);
    });
  },
};

test.concurrent.for([500, 404])(
  'a minute of %d from NiFi deletes nothing, costs little, and passes',
  async (status, { start, expect }) => {
    const bed = await scene(start);
    await running(bed, etl([0, 1, 2], deleting));
    bed.nifi.node('etl-1-node').queued = 30;
    const before = await podUids(bed);
    const [calls, lines] = [bed.nifi.calls.length, bed.logs.length];
    bed.nifi.failWith = status;
    await bed.apply(etl([0, 2], deleting));
    await sleep(60_000);

    expect(bed.nifi.calls.length - calls).toBeLessThanOrEqual(30);
    expect(bed.logs.slice(lines).filter(({ level }) => level >= 30).length).toBeLessThanOrEqual(5);
    expect((await bed.stalled(ETL)).message).toContain(`with ${status}: An unexpected error`);
    expect(await podUids(bed)).toEqual(before);
    expect(await names(bed, 'PersistentVolumeClaim')).toHaveLength(3);

    bed.nifi.failWith = undefined;
    await bed.ready(ETL, 100_000);
    await expectNodes(bed, [0, 2]);
    expect(bed.nifi.queued()).toBe(30);
  },
);

test.concurrent('an offload that outlasts its time is reported, and left to finish', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  const spec = { nifiClusterTaskSpec: { retryDurationMinutes: 1 } };
  await running(bed, etl([0, 1], spec));
  const node = Object.assign(bed.nifi.node('etl-1-node'), { queued: 30, backPressure: true });
  await bed.apply(etl([0], spec));
  await sleep(55_000);
  expect((await bed.stalled(ETL, 'ApprovalRequired')).message).toContain('etl-1-node is still offloading');
  expect(bed.nifi.members()['etl-1-node']).toBe('OFFLOADING');
  node.backPressure = false;
  await bed.ready(ETL);
  expect(bed.nifi.queued()).toBe(30);
});

test.concurrent('a scale-down ends the same if the operator is killed after any write', async ({ start }) => {
  await everyKillPoint(() => scene(start), scaleDown);
});

test.concurrent('a scale-down ends the same if the operator is killed after any call to NiFi', async ({
  start,
  expect,
}) => {
  // A place to die is a call and the number of changes up to it. Its position varies, since the polling does.
  const killedAfter = new Set<string>();
  const killAtNewPlace = async () => {
    const bed = await scene(start);
    await scaleDown.arrange(bed);
    let changes = 0;
    let revived: Promise<void> | undefined;
    bed.nifi.afterCall = (call) => {
      changes += Number(!call.startsWith('GET'));
      const place = `${changes} ${call.replace(/\/nodes\/\S+/, '')}`;
      if (revived || killedAfter.has(place)) return true;
      killedAfter.add(place);
      revived = bed.operator.restart();
      return false;
    };
    await scaleDown.act(bed);
    await scaleDown.assert(bed);
    bed.nifi.afterCall = undefined;
    await revived;
    await bed.close();
    return revived !== undefined;
  };
  while ((await Promise.all([killAtNewPlace(), killAtNewPlace()])).some(Boolean));
  expect([...killedAfter]).toEqual(
    expect.arrayContaining([
      '1 PUT /controller/cluster DISCONNECTING',
      '2 PUT /controller/cluster OFFLOADING',
      '3 DELETE /controller/cluster',
    ]),
  );
});

test.concurrent('a changed property reaches the pod if the operator dies just after writing the file', async ({
  start,
  expect,
}) => {
  const bed = await scene(start);
  await running(bed, etl([0]));
  let written = false;
  await bed.operator.restart({
    guard(request) {
      if (written) throw new Error('the operator is dead');
      written = !!request?.path.includes('/secrets/etl-config-0');
    },
  });
  const changed = etl([0]);
  changed.spec.readOnlyConfig.nifiProperties.overrideConfigs += '\nnifi.ui.banner.text=new';
  await bed.apply(changed);
  await bed.eventually(async () => (await propertiesOf(bed, 0))['nifi.ui.banner.text'] === 'new');
  const banner = () => bed.nifi.node('etl-0-node').config.get('ui.banner.text');
  expect(banner()).toBeUndefined();
  await bed.operator.restart();
  await bed.ready(ETL);
  expect(banner()).toBe('new');
});

test.skipIf(!existsSync(CASE)).concurrent.for([
  [NEWER, false],
  [NEWER, true],
  [OLDER, false],
  [OLDER, true],
] as const)(
  'the reported cluster goes from 3 nodes to 2, 5 and 1 (%s, headless %s)',
  async ([apiVersion, headlessEnabled], { start, expect }) => {
    const bed = await scene(start);
    const reported = parseManifests(readFileSync(CASE, 'utf8'), CASE)[0]!.object;
    const scaleTo = async (...ids: number[]) => {
      const nodes = ids.map((id) => ({ id, nodeConfigGroup: 'default' }));
      const spec = { ...(reported.spec as object), service: { headlessEnabled }, nodes };
      await bed.ready(await bed.apply({ ...reported, apiVersion, spec }), 170_000);
      await expectNodes(bed, ids, 'flow');
      return podUids(bed);
    };
    const three = await scaleTo(0, 1, 2);
    for (const name of Object.keys(three)) bed.nifi.node(name).queued = 100;
    const two = await scaleTo(0, 2);
    expect(three).toMatchObject(two);
    expect(await scaleTo(0, 2, 3, 4, 5)).toMatchObject(two);
    expect(two).toMatchObject(await scaleTo(0));
    expect(bed.nifi.queued()).toBe(300);
  },
);
