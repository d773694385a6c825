import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Link } from './link.ts';

const ip = '127.0.0.1';
const portOf = (server: Server) => (server.address() as AddressInfo).port;

async function listen(server: Server) {
  await once(server.listen(0, ip), 'listening');
  onTestFinished(() => void server.close());
  return server;
}

test('a dial that Valkey has given up does not take the place of the one after it', async () => {
  const master = await listen(createServer());
  const nextCaller = async () => {
    const [socket] = (await once(master, 'connection')) as [Socket];
    await once(socket, 'data');
    return socket.on('error', () => {});
  };
  let tunnel!: Server;
  const host = { ip, listen: async (server: Server) => (tunnel = await listen(server)) };
  const valkey = { call: async () => 'OK', info: async () => new Map([['master_link_status', 'up']]) };
  const link = new Link(host as any, valkey as any, { breakOnRestart: false, loadMs: 0 });
  await link.listen();
  await Promise.all([link.follow(ip, portOf(master)), nextCaller().then((one) => one.write('+id\r\n'))]);

  const first = connect(portOf(tunnel), ip).on('error', () => {});
  const abandoned = await nextCaller();
  const second = connect(portOf(tunnel), ip);
  onTestFinished(() => void second.destroy());
  (await nextCaller()).write('+id\r\n');
  const up = { master_link_status: 'up', master_sync_in_progress: 0 };
  await expect.poll(() => link.fields()).toMatchObject(up);

  abandoned.write('+id\r\n', () => first.destroy());
  await once(abandoned, 'close');
  expect(await link.fields()).toMatchObject(up);
});
