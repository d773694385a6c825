import { readFileSync } from 'node:fs';
import { createClient } from '@redis/client';
import {
  ControlPlane,
  crdsOf,
  findProgram,
  followReadinessProbe,
  type PodProgram,
  startTestbed,
  type Testbed,
} from 'keelson/testing';
import { afterAll, test } from 'vitest';
import { ROLE, valkey } from './operator.ts';

const plane = await ControlPlane.start({ crds: crdsOf([valkey]) });
afterAll(() => plane.stop());

/** Stands for the image: a real valkey-server on the pod's own loopback address. */
const server: PodProgram = async (container) => {
  const { ip } = container;
  const own = ['--bind', ip, '--bind-source-addr', ip, '--repl-diskless-sync-delay', '0'];
  const program = await findProgram('valkey-server');
  const { child, exited } = container.spawn(program, [...container.args, ...own], {
    cwd: container.hostPath('/'),
  });
  container.stopping.onabort = () => child.kill();
  followReadinessProbe(container);
  return exited;
};

async function master(bed: Testbed) {
  const [pod, ...others] = await bed.list('Pod', `${ROLE}=master`);
  if (!pod || others.length > 0) throw new Error('there must be exactly one master');
  return pod;
}

async function send(bed: Testbed, ...commands: string[][]) {
  const socket = { host: (await master(bed)).status.podIP, port: 6379, reconnectStrategy: false } as const;
  const client = await createClient({ socket })
    .on('error', () => {})
    .connect();
  return Promise.all(commands.map((command) => client.sendCommand(command))).finally(() => client.destroy());
}

const story = test.extend<{ bed: Testbed }>({
  bed: async ({ task: _ }, use) => {
    const bed = await startTestbed(plane.access, { operators: [valkey], programs: { valkey: server } });
    await bed.ready(await bed.apply(readFileSync(new URL('cache.yaml', import.meta.url), 'utf8')));
    await send(bed, ['SET', 'order', 'paid'], ['WAIT', '2', '0']);
    await use(bed);
    await bed.close();
  },
});

story.concurrent(
  'a replica takes over, with the data, when the master restarts empty',
  async ({ bed, expect }) => {
    const old = (await master(bed)).metadata.name;
    await bed.node.crash(old);
    await bed.eventually(async () => (await master(bed)).metadata.name !== old);
    await bed.ready('Valkey/cache');
    expect(await send(bed, ['GET', 'order'])).toEqual(['paid']);
  },
);

story.concurrent(
  'a master that stops answering is replaced, and comes back as a replica',
  async ({ bed, expect }) => {
    const old = (await master(bed)).metadata.name;
    await bed.node.freeze(old);
    await bed.eventually(async () => (await master(bed)).metadata.name !== old);
    await send(bed, ['SET', 'order', 'shipped']);
    await bed.node.thaw(old);
    await bed.ready('Valkey/cache');
    expect(await send(bed, ['GET', 'order'], ['ROLE'])).toMatchObject([
      'shipped',
      ['master', expect.anything(), { length: 2 }],
    ]);
  },
);

story.concurrent('a new image replaces one server at a time, the master last', async ({ bed, expect }) => {
  const old = (await master(bed)).metadata.name;
  const pods = await bed.recordPods();
  await bed.ready(await bed.patch('Valkey/cache', { spec: { image: 'valkey/valkey:9' } }));
  expect(pods).toMatchObject({ restarted: [expect.any(String), expect.any(String), old], lowestReady: 2 });
  expect(await send(bed, ['GET', 'order'])).toEqual(['paid']);
  await bed.quiet();
});
