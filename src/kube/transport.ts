import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { Agent, type Dispatcher, ProxyAgent } from 'undici';
import type { Connection, Credentials } from './connection.ts';
import { ApiError } from './errors.ts';

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** With its query. */
  path: string;
  headers?: Record<string, string>;
  body?: unknown;
  signal?: AbortSignal;
  /** How long the body may stay silent. */
  silenceMs?: number;
}

export interface TransportOptions {
  userAgent?: string;
  /** Called just before each request that is not a GET; throwing stops the request. */
  beforeWrite?(request: Request): void;
}

interface Session extends Credentials {
  dispatcher: Dispatcher;
}

const CREDENTIALS_TTL_MS = 60_000;
const TIMEOUT_MS = 30_000;
const MAX_ATTEMPTS = 6;

/** Opens connections to the API server, through its proxy if it has one. */
export function dial({ proxyUrl }: Connection, { tls }: Credentials): Dispatcher {
  const reuse = { keepAliveTimeout: 60_000 };
  // Over HTTP/2, a watch that gives up on a silent connection would start again on the same one.
  const secure = { ...tls, allowH2: false, secureContext: createSecureContext(tls) };
  return proxyUrl
    ? new ProxyAgent({ ...reuse, uri: proxyUrl, requestTls: secure })
    : new Agent({ ...reuse, connect: secure });
}

/** Sends requests over reused connections, renews credentials and waits out throttling. */
export class Transport {
  readonly connection: Connection;
  readonly #options: TransportOptions;
  readonly #origin: string;
  readonly #prefix: string;
  #session?: Session;
  #renewing?: Promise<Session>;
  #renewAt = 0;
  #closed = false;

  constructor(connection: Connection, options: TransportOptions = {}) {
    const url = new URL(connection.server);
    this.connection = connection;
    this.#options = options;
    this.#origin = url.origin;
    this.#prefix = url.pathname.replace(/\/$/, '');
  }

  /** Resolves to the body of a successful answer, which the caller must consume. */
  async send(request: Request): Promise<Dispatcher.ResponseData['body']> {
    for (let attempt = 1; ; attempt++) {
      const session = await this.#currentSession();
      if (this.#closed) throw new Error('the client is closed');
      if (request.method !== 'GET') this.#options.beforeWrite?.(request);
      const { statusCode, headers, body } = await session.dispatcher.request({
        origin: this.#origin,
        path: this.#prefix + request.path,
        method: request.method,
        headers: {
          accept: 'application/json',
          'content-type': 'application/json',
          'user-agent': this.#options.userAgent ?? 'keelson',
          ...session.headers,
          ...request.headers,
        },
        body: request.body === undefined ? undefined : JSON.stringify(request.body),
        signal: request.signal,
        headersTimeout: TIMEOUT_MS,
        bodyTimeout: request.silenceMs ?? TIMEOUT_MS,
      });
      if (statusCode < 300) return body;

      const text = await body.text();
      if (statusCode === 401 && attempt === 1) {
        // Another request may have had these credentials renewed already.
        if (session === this.#session) this.#renewAt = 0;
      } else if (statusCode === 429 && attempt < MAX_ATTEMPTS) {
        await sleep(1000 * (Number(headers['retry-after']) || attempt), undefined, {
          signal: request.signal,
        });
      } else {
        const isJson = headers['content-type']?.includes('application/json');
        throw new ApiError({ ...(isJson ? JSON.parse(text) : { message: text.trim() }), code: statusCode });
      }
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#session?.dispatcher.destroy();
  }

  #currentSession(): Session | Promise<Session> {
    if (this.#session && Date.now() < this.#renewAt) return this.#session;
    this.#renewing ??= this.#renew().finally(() => {
      this.#renewing = undefined;
    });
    return this.#renewing;
  }

  async #renew(): Promise<Session> {
    const credentials = await this.connection.credentials(this.#session !== undefined && this.#renewAt === 0);
    const old = this.#session;
    const reusable = old && isDeepStrictEqual(old.tls, credentials.tls);
    // Closing lets open watches run to their end on the old certificate.
    if (old && !reusable) old.dispatcher.close(() => {});
    this.#session = {
      ...credentials,
      dispatcher: reusable ? old.dispatcher : dial(this.connection, credentials),
    };
    this.#renewAt = Date.now() + CREDENTIALS_TTL_MS;
    return this.#session;
  }
}
