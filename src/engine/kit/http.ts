import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Agent } from 'node:https';
import { isIP } from 'node:net';

export interface PodRequest {
  /** The pod's IP. A name is refused, so that no spec can choose whom the operator calls. */
  ip: string;
  port: number;
  path: string;
  method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** The name that the server goes by: sent as `Host`, and required of its certificate. */
  hostname?: string;
  headers?: Record<string, string>;
  /** Sent as JSON. */
  body?: unknown;
  /** Makes it HTTPS. All in PEM. */
  tls?: { ca: string; cert?: string; key?: string };
  signal: AbortSignal;
  /** For the whole exchange; 5 s by default. */
  timeoutMs?: number;
}

export interface PodResponse {
  status: number;
  text: string;
}

const MAX_BODY_BYTES = 16 * 1024 * 1024;
/** A connection that outlives its pod fails the next call, so one is kept only between calls in a row. */
const IDLE_MS = 1000;

let pool: Agent | undefined;

/** A handshake costs far more than a call. Connections are pooled by address, name and credentials. */
async function secureAgent(): Promise<Agent> {
  const { Agent } = await import('node:https');
  // A resumed session would skip the check of the server's certificate.
  pool ??= new Agent({ keepAlive: true, timeout: IDLE_MS, maxCachedSessions: 0 });
  return pool;
}

/** One HTTP exchange with a pod. Any status resolves, and no redirect is followed; no answer throws. */
export async function callPod(call: PodRequest): Promise<PodResponse> {
  const { ip, port, hostname, tls, timeoutMs = 5000 } = call;
  if (!isIP(ip)) throw new Error(`"${ip}" is not a pod's IP`);
  const { request } = await (tls ? import('node:https') : import('node:http'));
  const outgoing = request({
    host: ip,
    port,
    path: call.path,
    method: call.method,
    headers: {
      ...(hostname && { host: `${hostname}:${port}` }),
      ...(call.body !== undefined && { 'content-type': 'application/json' }),
      ...call.headers,
    },
    agent: tls ? await secureAgent() : false,
    signal: call.signal,
    ...(tls && { ...tls, servername: hostname }),
  });
  let incoming: IncomingMessage | undefined;
  const timer = setTimeout(
    () => (incoming ?? outgoing).destroy(new Error(`no answer within ${timeoutMs} ms`)),
    timeoutMs,
  );
  try {
    outgoing.end(JSON.stringify(call.body));
    [incoming] = (await once(outgoing, 'response')) as [IncomingMessage];
    // From here on, a failure also ends the body, which reports it.
    outgoing.on('error', () => {});
    return { status: incoming.statusCode ?? 0, text: await textOf(incoming) };
  } finally {
    clearTimeout(timer);
  }
}

async function textOf(body: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Error(`the answer is longer than ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
