import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from './client.ts';
import { ADMIN_PORT } from './names.ts';

async function connectToSilentServer() {
  // The port is fixed, and the sandbox's pods have addresses from 127.16 up.
  const host = `127.1.${randomInt(256)}.${randomInt(1, 255)}`;
  const server = createServer((socket) => socket.resume()).listen(ADMIN_PORT, host);
  await once(server, 'listening');
  const client = await connect(host, 30_000, () => {});
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  return client;
}

test('connections open with no handshake, and share one class whatever their address', async () => {
  const [first, second] = [await connectToSilentServer(), await connectToSilentServer()];
  expect(first.constructor === second.constructor).toBe(true);
});
