import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, createLeaf } from '../certificates/x509.ts';
import { callPod } from './http.ts';

async function pod(listener: RequestListener, tls?: object) {
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as { port: number };
  return { ip: '127.0.0.1', port, path: '/', signal: new AbortController().signal };
}

test('sends JSON under the name that the server goes by, and returns any status', async () => {
  const target = await pod(async (request, response) => {
    response.writeHead(409).end(`${request.method} ${request.headers.host} ${await text(request)}`);
  });
  expect(await callPod({ ...target, method: 'PUT', hostname: 'a.example', body: { n: 1 } })).toEqual({
    status: 409,
    text: `PUT a.example:${target.port} {"n":1}`,
  });
});

test('calls in a row share one TLS handshake, but only under the same name and credentials', async () => {
  const authority = await createAuthority({ commonName: 'ca', hours: 1 });
  const leaf = await createLeaf({ commonName: 'a', dnsNames: ['a.example'], hours: 1 }, authority);
  const ca = authority.cert;
  const target = await pod(({ socket }, response) => response.end(String(socket.remotePort)), leaf);
  const portOf = async (hostname: string, tls: { ca: string }) =>
    (await callPod({ ...target, hostname, tls })).text;

  const first = await portOf('a.example', { ca });
  expect(await portOf('a.example', { ca })).toBe(first);
  expect(await portOf('a.example', { ca, ...leaf })).not.toBe(first);
  await expect(portOf('b.example', { ca })).rejects.toThrow('does not match');
  const stranger = await createAuthority({ commonName: 'other', hours: 1 });
  await expect(portOf('a.example', { ca: stranger.cert })).rejects.toThrow('certificate');
});

test('follows no redirect', async () => {
  const target = await pod((_, response) => response.writeHead(302, { location: '/next' }).end());
  expect((await callPod(target)).status).toBe(302);
});

test('refuses a name in place of an IP', async () => {
  const target = await pod((_, response) => response.end());
  await expect(callPod({ ...target, ip: 'localhost' })).rejects.toThrow("not a pod's IP");
});

test.each<[string, RequestListener]>([
  ['never answers', () => {}],
  ['stops halfway', (_, response) => response.write('half')],
])('gives up on a server that %s', async (_, listener) => {
  await expect(callPod({ ...(await pod(listener)), timeoutMs: 200 })).rejects.toThrow('within 200 ms');
});

test('refuses an answer of absurd size', async () => {
  const target = await pod((_, response) => response.end(Buffer.alloc(17 * 1024 * 1024)));
  await expect(callPod({ ...target, timeoutMs: 50_000 })).rejects.toThrow('longer than');
});
