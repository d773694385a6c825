import { once } from 'node:events';
import { connect } from 'node:net';
import { Agent, request } from 'undici';
import { pause } from './node/passes.ts';
import type { Container } from './program.ts';

const PERIOD_MS = 100;
const TIMEOUT_MS = 5000;

// Like the kubelet, a probe checks no certificate and keeps no connection.
const dispatcher = new Agent({ pipelining: 0, connect: { rejectUnauthorized: false } });

async function passes({ spec, ip }: Container): Promise<boolean> {
  const { httpGet, tcpSocket } = spec.readinessProbe ?? {};
  const wanted = (httpGet ?? tcpSocket)?.port;
  if (wanted === undefined) return true;
  const port = spec.ports?.find(({ name }) => name === wanted)?.containerPort ?? Number(wanted);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  if (!httpGet) {
    const socket = connect({ host: ip, port, signal });
    await once(socket, 'connect');
    socket.destroy();
    return true;
  }
  const { scheme = 'HTTP', path = '/', httpHeaders = [] } = httpGet;
  const headers = httpHeaders.flatMap(({ name, value }) => [name, value]);
  const url = `${scheme}://${ip}:${port}/${path.replace(/^\//, '')}`;
  const { statusCode, body } = await request(url, { dispatcher, headers, signal });
  await body.dump();
  return statusCode >= 200 && statusCode < 400;
}

/** Keeps a container's readiness in step with its `httpGet` or `tcpSocket` probe. With neither, it is ready. */
export function followReadinessProbe(container: Container): void {
  void (async () => {
    while (!container.killed.aborted) {
      const ready = await passes(container).catch(() => false);
      if (!container.frozen) container.setReady(ready);
      await pause(ready ? 5 * PERIOD_MS : PERIOD_MS, container.killed);
    }
  })();
}
