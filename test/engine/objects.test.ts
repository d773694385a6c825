import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from 'vitest';
import { test } from '../support/index.ts';
import { leaderOf, manifest, uids, withFlock } from './flock.ts';

const rival = { manager: 'rival' };

describe.concurrent('at rest', () => {
  test("nothing is written, after others' additions or a restart", async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ storage: { size: '1024Mi' }, env: [{ name: 'A', value: '' }] }));
    await bed.ready('Flock/f');

    const writes = await bed.writesDuring(async () => {
      const metadata = {
        finalizers: ['cloud.example/cleanup'],
        labels: { team: 'a' },
        annotations: { note: 'b' },
      };
      for (const ref of ['Service/f', 'StatefulSet/f', 'ConfigMap/f'])
        await bed.patch(ref, { metadata }, rival);
      await bed.patch(
        'Service/f',
        { spec: { ports: [{ name: 'mesh', port: 15000 }] } },
        { ...rival, strategic: true },
      );
      await bed.operator.restart();
      await sleep(1500);
    });
    expect(writes).toEqual([]);
  });

  test.for([
    [
      'an atomic map',
      'Service/f',
      { spec: { selector: { flock: 'other' } } },
      (live: any) => live.spec.selector.flock === 'f',
    ],
    [
      'a list item',
      'Service/f',
      { spec: { ports: [{ name: 'x', port: 1 }] } },
      (live: any) => live.spec.ports.some(({ port }: any) => port === 80),
    ],
    ['a removed key', 'ConfigMap/f', { data: null }, (live: any) => live.data?.motd === 'hello'],
    [
      'the label that the cache selects by',
      'ConfigMap/f',
      { metadata: { labels: { app: null } } },
      (live: any) => live.metadata.labels.app === 'flock',
    ],
    [
      'the replica count',
      'StatefulSet/f',
      { spec: { replicas: 0 } },
      (live: any) => live.spec.replicas === 1,
    ],
  ] as const)('drift in %s is mended', async ([, ref, patch, isMended], { start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 1 }));
    await bed.ready('Flock/f');
    expect(isMended(await bed.patch(ref, patch, rival))).toBe(false);
    await bed.eventually(async () => isMended(await bed.get(ref)));
  });

  test('a controller that keeps fighting gets back-off, and is named', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 0 }));
    await bed.ready('Flock/f');
    const tamper = () => bed.patch('ConfigMap/f', { data: { motd: 'mine' } }, rival);

    const { message } = await bed.eventually(async () => {
      await tamper();
      return (
        (await bed.get('Flock/f')).status.conditions.find(({ reason }: any) => reason === 'Contested') ??
        false
      );
    });
    expect(message).toContain('rival keeps changing ConfigMap/f');
    const writes = await bed.writesDuring(async () => {
      for (let round = 0; round < 20; round++) await tamper().then(() => sleep(50));
    });
    expect(writes.filter(({ resource }) => resource === 'configmaps').length).toBeLessThanOrEqual(1);
    await bed.eventually(async () => (await bed.get('ConfigMap/f')).data.motd === 'hello');
  });

  test('pods whose images a webhook rewrites are not taken for outdated', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.admission.add(({ resource, operation, subResource }) =>
      resource.resource === 'pods' && operation === 'CREATE' && !subResource
        ? { patch: [{ op: 'replace', path: '/spec/containers/0/image', value: 'mirror/flock:1' }] }
        : undefined,
    );
    await bed.apply(manifest({ shape: 'pods', size: 1 }));
    await bed.ready('Flock/f');
    await bed.quiet(700);
    expect((await bed.get('Pod/f-0')).spec.containers[0].image).toBe('mirror/flock:1');
  });
});

describe.concurrent('a failure', () => {
  test('a refused write leaves the object, is reported, and is recovered from', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 1 }));
    await bed.ready('Flock/f');
    const before = await bed.get('Service/f');
    const undo = await bed.refuse({ resource: 'services' });

    await bed.patch('Flock/f', { spec: { service: { type: 'NodePort' } } });
    expect((await bed.stalled('Flock/f', 'WriteRefused')).message).toMatch(/Service\/f.*refused by policy/);
    await bed.condition('Flock/f', 'Ready', 'False');
    expect(await bed.get('Service/f')).toEqual(before);
    undo();
    await bed.ready('Flock/f');
  });

  test('a refused write backs off, however many passes there are', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.refuse({ resource: 'services' });
    await bed.apply(manifest({ size: 0 }));
    await bed.stalled('Flock/f', 'WriteRefused');
    const writes = await bed.writesDuring(async () => {
      for (let round = 0; round < 30; round++)
        await bed.annotate('Flock/f', { round: `${round}` }).then(() => sleep(20));
    });
    expect(writes.filter(({ resource }) => resource === 'services').length).toBeLessThan(8);
    expect(bed.logs.filter(({ msg }) => msg.includes('refused by policy'))).toHaveLength(1);
  });

  test('a renamed Service goes only once its successor exists', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 0 }));
    await bed.ready('Flock/f');
    const undo = await bed.refuse({ resource: 'services', operations: ['CREATE'] });
    await bed.patch('Flock/f', { spec: { serviceName: 'g' } });
    await bed.stalled('Flock/f', 'WriteRefused');
    expect(Object.keys(await uids(bed, 'Service'))).toEqual(['f']);
    undo();
    await bed.ready('Flock/f');
    expect(Object.keys(await uids(bed, 'Service'))).toEqual(['g']);
  });

  test.for([
    ['Service', { spec: { ports: [{ port: 1 }] } }, 'v1'],
    ['ConfigMap', { data: { theirs: 'x' } }, 'v1'],
    [
      'StatefulSet',
      {
        spec: {
          replicas: 0,
          selector: { matchLabels: { a: 'b' } },
          template: { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } },
        },
      },
      'apps/v1',
    ],
  ] as const)(
    "someone else's %s under our name is reported and never changed",
    async ([kind, content, apiVersion], { start, expect }) => {
      const bed = await start(withFlock());
      const theirs = await bed.create({ apiVersion, kind, metadata: { name: 'f' }, ...content });
      await bed.apply(manifest({ size: 1 }));
      expect((await bed.stalled('Flock/f', 'NameClash')).message).toContain(`${kind}/f`);
      // Only a clash of Services lets the pod start, and its election changes the status.
      if (kind === 'Service')
        await bed.eventually(async () =>
          expect((await bed.get('Flock/f')).status.members).toMatchObject([
            { role: 'leader', state: 'Healthy' },
          ]),
        );
      await bed.quiet(500);
      const after = await bed.get(`${kind}/f`);
      expect([after.spec, after.data, after.metadata.labels]).toEqual([theirs.spec, theirs.data, undefined]);
    },
  );

  test('an invalid resource keeps its pods, still fails over, and delays no neighbour', async ({
    start,
    expect,
  }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 2 }));
    await bed.ready('Flock/f');
    const leader = await leaderOf(bed);
    const pods = await bed.recordPods('flock=f');

    await bed.patch('Flock/f', { spec: { size: 1_000_000, image: 'flock:2' } });
    expect((await bed.stalled('Flock/f', 'InvalidSpec')).message).toContain('spec.size');
    await bed.delete(`Pod/${leader}`);
    await bed.eventually(
      async () => (await bed.list('Pod', 'flock=f,role=leader')).length === 1 && pods.restarted.length > 0,
    );
    await bed.apply(manifest({ size: 1 }, 'neighbour'));
    await bed.ready('Flock/neighbour');
    expect(pods.restarted).toEqual([leader]);
  });

  test('a name too long for a StatefulSet is refused before anything is made', async ({ start, expect }) => {
    const bed = await start(withFlock());
    const name = 'f'.repeat(57);
    await bed.apply(manifest({}, name));
    expect((await bed.stalled(`Flock/${name}`, 'InvalidSpec')).message).toContain('may have 52');
    expect(await bed.list('Service')).toEqual([]);
  });

  test('a resource that is made again under its name gets its claims back', async ({ start, expect }) => {
    const bed = await start(withFlock());
    const flock = manifest({ shape: 'pods', size: 1, storage: { size: '1Gi' } });
    await bed.apply(flock);
    await bed.ready('Flock/f');
    const claims = await uids(bed, 'PersistentVolumeClaim');
    await bed.delete('Flock/f');
    await bed.apply(flock);
    await bed.ready('Flock/f');
    expect(await uids(bed, 'PersistentVolumeClaim')).toEqual(claims);
  });
});

describe.concurrent('fields', () => {
  test('each one that takes no effect is named, and the resource is still ready', async ({
    start,
    expect,
  }) => {
    const bed = await start(withFlock());
    const env = [
      { name: 'A', value: '1' },
      { name: 'A', value: '2', valuFrom: {} },
    ];
    await bed.apply(
      manifest({
        size: 1,
        imgae: 'x',
        className: 'fast',
        notBuiltYet: 'x',
        labels: { a: '1' },
        podLabels: { a: '2' },
        env,
      }),
    );
    await bed.ready('Flock/f');
    expect((await bed.condition('Flock/f', 'SpecHonored', 'False')).message?.split('; spec').length).toBe(6);
    expect((await bed.get('Pod/f-0')).spec.containers[0].env).toEqual([{ name: 'A', value: '2' }]);
  });

  test('a changed file reaches the pods without a restart', async ({ start, expect }) => {
    const bed = await start(withFlock());
    await bed.apply(manifest({ size: 2 }));
    await bed.ready('Flock/f');
    const writes = await bed.writesDuring(async () => {
      await bed.patch('Flock/f', { spec: { motd: 'bye' } });
      await bed.ready('Flock/f');
    });
    expect(
      writes
        .filter(({ resource }) => resource !== 'flocks')
        .map(({ verb, resource }) => `${verb} ${resource}`),
    ).toEqual(['patch configmaps', 'patch pods', 'patch pods']);
  });
});
