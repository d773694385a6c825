import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { execInPod, MAX_OUTPUT_BYTES } from './exec.ts';

const frame = (channel: number, text: string) => Buffer.concat([Buffer.of(channel), Buffer.from(text)]);
const exit = (status: object) => frame(3, JSON.stringify(status));

/** A stand-in for the API server's end of the v4.channel.k8s.io protocol, which knows one pod. */
async function exec(serve: (socket, request) => void, overrides = {}) {
  const server = createServer((_, response) => response.writeHead(404).end('pods "other" not found'));
  new WebSocketServer({ server, path: '/api/v1/namespaces/prod/pods/till-0/exec' }).on('connection', serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const connection = {
    server: `http://127.0.0.1:${(server.address() as any).port}`,
    namespace: 'prod',
    credentials: async () => ({ headers: { authorization: 'Bearer t' }, tls: {} }),
  };
  const request = {
    namespace: 'prod',
    pod: 'till-0',
    container: 'app',
    command: ['true'],
    timeoutMs: 30_000,
  };
  return execInPod(connection, { ...request, ...overrides });
}

test('sends each word as it is, and returns the exit code with both streams', async () => {
  const command = ['sh', '-c', 'a&b=c +d'];
  const result = await exec(
    (socket, { url, headers }) => {
      const words = new URL(url, 'http://localhost').searchParams.getAll('command');
      socket.send(frame(1, JSON.stringify(words)));
      socket.send(frame(2, headers.authorization));
      socket.send(exit({ status: 'Failure', details: { causes: [{ reason: 'ExitCode', message: '7' }] } }));
      socket.close();
    },
    { command },
  );
  expect(result).toEqual({ exitCode: 7, output: `${JSON.stringify(command)}Bearer t` });
});

test('keeps only the end of a long output', async () => {
  const { exitCode, output } = await exec((socket) => {
    for (let n = 0; n < 100; n++) socket.send(frame(1, `${'x'.repeat(10_000)}${n}`));
    socket.send(exit({ status: 'Success' }));
    socket.close();
  });
  expect([exitCode, output.length, output.slice(-3)]).toEqual([0, MAX_OUTPUT_BYTES, 'x99']);
});

test('hangs up at the time limit, with the output so far', async () => {
  let hungUp: Promise<unknown> | undefined;
  const serve = (socket) => {
    hungUp = once(socket, 'close');
    socket.send(frame(1, 'working'));
  };
  expect(await exec(serve, { timeoutMs: 2000 })).toEqual({ output: 'working' });
  await hungUp;
});

test('says why a command did not start, and never takes a broken connection for success', async () => {
  await expect(exec(() => {}, { pod: 'other' })).rejects.toThrow('pods "other" not found');
  await expect(exec((socket) => socket.terminate())).rejects.toThrow('broke before');
  const missing = (socket) =>
    socket.send(exit({ status: 'Failure', message: 'no such file' }), () => socket.close());
  await expect(exec(missing)).rejects.toThrow('no such file');
});
