import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Registry } from 'prom-client';

export interface Endpoints {
  port: number;
  /** Every interface when absent. */
  host?: string;
  registry: Registry;
  ready(): boolean;
}

/** Serves /healthz, /readyz and /metrics for as long as the process lives. */
export async function serveEndpoints({ port, host, registry, ready }: Endpoints): Promise<AddressInfo> {
  const server = createServer(async (request, response) => {
    const answer = (status: number, body: string, type = 'text/plain'): void => {
      response.writeHead(status, { 'content-type': type }).end(body);
    };
    const path = request.url?.split('?')[0];
    if (path === '/metrics') answer(200, await registry.metrics(), registry.contentType);
    else if (path === '/readyz' && !ready()) answer(503, 'still listing the cluster\n');
    else if (path === '/readyz' || path === '/healthz') answer(200, 'ok\n');
    else answer(404, 'try /healthz, /readyz or /metrics\n');
  });
  await once(server.listen(port, host).unref(), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new Error(`cannot listen on port ${port} (${error.code}); choose another with --port`);
  });
  return server.address() as AddressInfo;
}
