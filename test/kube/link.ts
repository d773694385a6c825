import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { request as forward } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Cache, type CacheOptions } from '../../src/kube/cache.ts';
import { Client, type ClientOptions } from '../../src/kube/client.ts';
import type { Connection } from '../../src/kube/connection.ts';
import { type DataObject, kinds } from '../../src/kube/kinds.ts';
import { type Access, type Bed, test as base } from '../support/index.ts';

interface Ending {
  onTestFinished(step: () => void): void;
}

/** A faulty network between a client and the real API server. */
async function openLink(access: Access, { onTestFinished }: Ending) {
  const watches = new Map<IncomingMessage, ServerResponse>();
  const link = {
    url: '',
    /** The paths asked for. */
    requests: [] as string[],
    /** Returns the path to pass on, or nothing once it has dealt with the request itself. */
    intercept: (path: string, _response: ServerResponse): string | undefined => path,
    lists: () => link.requests.filter((path) => !path.includes('watch=')),
    watching: () => watches.size > 0,
    /** Open watches deliver nothing, and stay open, until the returned function is called. */
    silence() {
      const held = [...watches];
      for (const [answer] of held) answer.unpipe();
      return () => {
        for (const [answer, response] of held) answer.pipe(response);
      };
    },
    /** Ends the open watches as the server ends one that has fallen too far behind. */
    expire() {
      link.silence();
      const object = { code: 410, reason: 'Expired', message: 'too old resource version' };
      for (const response of watches.values())
        response.write(`${JSON.stringify({ type: 'ERROR', object })}\n`);
    },
    cut() {
      for (const response of watches.values()) response.destroy();
    },
  };
  const server = createServer((request, response) => {
    const { url = '', method, headers } = request;
    link.requests.push(url);
    const path = link.intercept(url, response);
    if (path === undefined) return;
    const upstream = forward(
      access.server + path,
      { method, headers, ca: access.ca, agent: false },
      (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.on('error', () => {}).pipe(response);
        if (path.includes('watch=')) watches.set(answer, response);
        response.on('close', () => watches.delete(answer));
      },
    );
    request.pipe(upstream.on('error', () => response.destroy()));
    response.on('close', () => upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  link.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return link;
}

export function clientOf(connection: Connection, { onTestFinished }: Ending, options?: ClientOptions) {
  const client = new Client(connection, options);
  onTestFinished(() => client.close());
  return client;
}

/** A cache of a namespace's ConfigMaps, with what it reported. */
export async function cacheOf(
  client: Client,
  ending: Ending,
  options: Partial<CacheOptions<DataObject>> = {},
) {
  const stop = new AbortController();
  ending.onTestFinished(() => stop.abort());
  const changes: string[] = [];
  const errors: unknown[] = [];
  const cache = new Cache(client, kinds.ConfigMap, {
    namespaces: [client.transport.connection.namespace],
    signal: stop.signal,
    onChange: (now, before) =>
      changes.push(`${now ? (before ? '~' : '+') : '-'}${(now ?? before)?.metadata.name}`),
    onError: (error) => errors.push(error),
    ...options,
  });
  await cache.synced;
  const values = () => Object.fromEntries(cache.list().map(({ metadata, data }) => [metadata.name, data?.v]));
  return { cache, changes, errors, values };
}

async function connect(start: () => Promise<Bed>, ending: Ending) {
  const bed = await start();
  const link = await openLink(bed.access, ending);
  const client = (options?: ClientOptions, connection?: Partial<Connection>) =>
    clientOf({ ...bed.connection, server: link.url, ...connection }, ending, options);
  const watch = (options?: Partial<CacheOptions<DataObject>> & ClientOptions) =>
    cacheOf(client(options), ending, options);
  return { bed, link, client, watch };
}

/** A `test` with a namespace, and clients and caches that reach it over a faulty link. */
export const test = base.extend<{ linked: Awaited<ReturnType<typeof connect>> }>({
  linked: async ({ start }, use) => {
    const undo: (() => unknown)[] = [];
    await use(await connect(start, { onTestFinished: (step) => void undo.unshift(step) }));
    for (const step of undo) await step();
  },
});
