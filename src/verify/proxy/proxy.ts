import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type Agent, createServer, request, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import { acceptingJson, type Call, parseCall } from './call.ts';

export interface Answer {
  code: number;
  /** An object, a list or a Status. */
  body: Partial<KubeObject> & { items?: KubeObject[] | null; message?: string };
}

export type Forward = (options?: { dryRun: boolean }) => Promise<Answer>;

export interface Interceptor {
  /** Answers a request that is not a watch, as a rule by forwarding it. */
  answer(call: Call, forward: Forward): Promise<Answer>;
  /** Resolves when an event of a watch may be delivered. Events keep their order. */
  deliver(call: Call): Promise<void>;
  /** Whether the operator may see an object. */
  shows(object: KubeObject): boolean;
}

export interface ProxyOptions {
  upstream: string;
  /** Holds the connections to the API server, and trusts its certificate. */
  agent: Agent;
  tls: { cert: string; key: string };
  interceptor: Interceptor;
}

/** Stands between one operator and the API server. It has no credentials: it passes on the operator's. */
export class ApiProxy {
  readonly #options: ProxyOptions;
  readonly #server: Server;

  constructor(options: ProxyOptions) {
    this.#options = options;
    this.#server = createServer({ ...options.tls, keepAliveTimeout: 0 }, (incoming, response) => {
      this.#serve(incoming, response).catch((error) => {
        if (response.headersSent) response.destroy();
        else reply(response, failure(502, 'InternalError', messageOf(error)));
      });
    });
  }

  /** Resolves to its URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `https://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { interceptor } = this.#options;
    const call = parseCall(incoming.method ?? 'GET', incoming.url ?? '/');
    const content = await buffer(incoming);
    if (!call || call.watch || /^(log|proxy)\b/.test(call.subresource ?? '')) {
      const upstream = await this.#send(incoming, content, { json: call?.watch });
      response.writeHead(upstream.statusCode ?? 502, upstream.headers).flushHeaders();
      if (!call?.watch || upstream.statusCode !== 200) return pipeline(upstream, response);
      return this.#relay(call, upstream, response);
    }
    const answer = await interceptor.answer(call, async (options) => {
      const upstream = await this.#send(incoming, content, { json: true, ...options });
      const [code, body] = [upstream.statusCode ?? 502, await text(upstream)];
      const isJson = upstream.headers['content-type']?.includes('json');
      return isJson ? { code, body: JSON.parse(body) } : failure(code, '', body.trim());
    });
    if (!call.name && answer.body.items)
      answer.body.items = answer.body.items.filter((item) => interceptor.shows(item));
    reply(response, answer);
  }

  async #relay(call: Call, upstream: IncomingMessage, response: ServerResponse): Promise<void> {
    const { interceptor } = this.#options;
    const lines = createInterface({ input: upstream });
    if (response.destroyed) upstream.destroy();
    response.on('close', () => upstream.destroy());
    upstream.on('close', () => lines.close());
    let delivered: Promise<unknown> = Promise.resolve();
    for await (const line of lines) {
      const { type, object } = JSON.parse(line);
      const isChange = type !== 'BOOKMARK' && type !== 'ERROR';
      if (isChange && !interceptor.shows(object)) continue;
      delivered = Promise.all([delivered, isChange && interceptor.deliver(call)]).then(() =>
        response.write(`${line}\n`),
      );
    }
    await delivered;
    response.end();
  }

  #send(
    { method, url = '/', headers }: IncomingMessage,
    content: Buffer,
    { json = false, dryRun = false },
  ): Promise<IncomingMessage> {
    const { upstream, agent } = this.#options;
    const { host, connection, 'accept-encoding': encoding, 'transfer-encoding': chunked, ...kept } = headers;
    if (json) kept.accept = acceptingJson(headers.accept);
    const path = dryRun ? `${url}${url.includes('?') ? '&' : '?'}dryRun=All` : url;
    return new Promise((resolve, reject) => {
      const options = { agent, method, path, headers: { ...kept, 'content-length': content.length } };
      request(upstream, options, resolve).on('error', reject).end(content);
    });
  }
}

export function failure(code: number, reason: string, message: string): Answer {
  return { code, body: { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message } };
}

function reply(response: ServerResponse, { code, body }: Answer): void {
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
