import { createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { GRACE_MS, IDLE_MS } from '../../src/operators/dragonfly/election.ts';
import { Caller } from '../../src/sandbox/dragonfly/resp.ts';
import { dragonflyStandIn, type PodProgram, test } from '../support/index.ts';
import {
  ask,
  CACHE,
  expectSeedEverywhere,
  ipOf,
  masterOf,
  seeded,
  settled,
  startWriter,
  watchMasters,
  withDragonfly,
} from './support.ts';

/** A stand-in whose admin port can stop answering the operator, which dials from 127.0.0.1 as no pod does. */
function partitionable() {
  const open = new Map<Socket, string>();
  let cutOff: string | undefined;
  const program: PodProgram = (container) => {
    const { listen, pod } = container;
    const filtered: typeof listen = (server, port) => {
      const filter = createServer((socket) => {
        const fromOperator = socket.remoteAddress === '127.0.0.1';
        if (fromOperator) open.set(socket, pod.metadata.name);
        if (!fromOperator || cutOff !== pod.metadata.name) server.emit('connection', socket);
      });
      return listen(port === 9999 ? filter : server, port);
    };
    return dragonflyStandIn(Object.assign(container, { listen: filtered }));
  };
  const cut = (pod?: string) => {
    cutOff = pod;
    for (const [socket, name] of open) if (name === pod) socket.destroy();
  };
  return { options: { ...withDragonfly, programs: { dragonfly: program } }, cut };
}

test.concurrent('a master whose node is lost is replaced, and comes back as a replica without its clients', async ({
  start,
  expect,
}) => {
  const bed = await start(withDragonfly);
  const first = await seeded(bed, { replicas: 3 });
  const client = await Caller.open({ host: await ipOf(bed, first), port: 6379 });
  await client.call('PING');
  const masters = await watchMasters(bed);

  // Its Pod stays as it was, Ready included, and its replicas' connections stay open.
  bed.node.freeze(first);

  const second = await masterOf(bed, first);
  expect(await ask(bed, second, 'GET', 'seed')).toBe('kept');
  await ask(bed, second, 'SET', 'meanwhile', 'written');
  bed.node.thaw(first);
  expect(await settled(bed)).toBe(second);
  await expectSeedEverywhere(bed);
  expect(await ask(bed, first, 'GET', 'meanwhile')).toBe('written');
  expect(client.socket.destroyed).toBe(true);
  expect(await masters.stop()).toEqual([first, second]);
});

test.concurrent('a busy master stays when the operator alone is cut off from it', async ({
  start,
  expect,
}) => {
  const { options, cut } = partitionable();
  const bed = await start(options);
  const master = await seeded(bed, { replicas: 2 });
  const masters = await watchMasters(bed);
  const writer = await startWriter(bed);

  cut(master);
  await bed.condition(CACHE, 'Ready', 'False');
  await sleep(IDLE_MS + 2 * GRACE_MS);
  cut();

  await writer.expectNothingLost();
  await settled(bed);
  expect(await masters.stop()).toEqual([master]);
});

test.concurrent('an idle master that the operator alone cannot reach is stopped by its successor', async ({
  start,
  expect,
}) => {
  const { options, cut } = partitionable();
  const bed = await start(options);
  const first = await seeded(bed, { replicas: 2 });
  const client = await Caller.open({ host: await ipOf(bed, first), port: 6379 });

  cut(first);

  const second = await masterOf(bed, first);
  expect(await ask(bed, second, 'GET', 'seed')).toBe('kept');
  await expect(client.call('SET', 'split', 'brain')).rejects.toThrow();
});

test.concurrent('a master that stays unready hands over', async ({ start }) => {
  const bed = await start(withDragonfly);
  const first = await seeded(bed, { replicas: 2 });
  const writer = await startWriter(bed);

  bed.node.holdUnready((pod) => pod.metadata.name === first);

  await masterOf(bed, first);
  await writer.expectNothingLost();
});
