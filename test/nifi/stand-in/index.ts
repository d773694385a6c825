import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';
import type { Container } from '../../../src/sandbox/program.ts';
import { Cluster } from './cluster.ts';
import { NifiNode } from './node.ts';
import { Refusal, refuse } from './refusal.ts';
import { serve } from './rest.ts';

const TICK_MS = 40;

/**
 * A stand-in for the NiFi nodes of one test, written from NiFi's source. Each reads its rendered files as
 * NiFi does, and serves the REST API at its pod's address. What the nodes tell each other stays in memory.
 */
export class NifiStandIn {
  /** Every request, as `METHOD /path`, and then the status that it asked for, if any. */
  readonly calls: string[] = [];
  /** While set, every request gets this status. */
  failWith?: number;
  /** Names of nodes that start, and never reach the cluster. */
  readonly isolated = new Set<string>();
  /** Called once a request has had its effect. Returning false loses the answer. */
  afterCall?: (call: string) => boolean;
  readonly #clusters = new Map<string, Cluster>();
  readonly #nodes = new Map<string, NifiNode>();

  /** The cluster that was last joined. */
  get cluster() {
    return [...this.#clusters.values()].at(-1)!;
  }

  /** The last process that ran under this host name. */
  node(name: string) {
    return this.#nodes.get(name)!;
  }

  /** Each listed node's status, by its host name. */
  members() {
    return Object.fromEntries(
      [...this.cluster.entries.values()].map(({ node, status }) => [node.name, status]),
    );
  }

  /** The FlowFiles on nodes that run. */
  queued() {
    return [...this.#nodes.values()].reduce((sum, node) => sum + (node.alive ? node.queued : 0), 0);
  }

  readonly program = async (container: Container) => {
    const node = new NifiNode(container);
    const { election = node.name, host, port, loadTls, get } = node.config;
    const cluster = this.#clusters.get(election) ?? new Cluster();
    this.#clusters.set(election, cluster);
    this.#nodes.set(node.name, node);
    const listener = (request: IncomingMessage, response: ServerResponse) =>
      void this.#answer(node, cluster, request, response).catch(() => response.destroy());
    const secure = node.tls && createSecureServer({ ...node.tls, requestCert: true }, listener);
    if (secure && get('security.autoreload.enabled') === 'true') {
      container.onFilesChanged(() => {
        node.tls = loadTls!();
        secure.setSecureContext(node.tls);
      });
    }
    await container.listen(secure ?? createServer(listener), port);
    container.setReady(true);

    let joined = !node.config.election;
    if (joined && cluster.tenants.policies.length === 0) node.seed(cluster.tenants);
    while (!container.stopping.aborted) {
      const reachable = () => !this.isolated.has(node.name) && container.resolve(host).includes(container.ip);
      joined ||= reachable() && cluster.admit(node);
      cluster.tick();
      await sleep(TICK_MS);
    }
    const entry = cluster.entries.get(node.id);
    if (entry?.node === node && !container.killed.aborted) cluster.set(entry, 'DISCONNECTED');
    return 0;
  };

  async #answer(node: NifiNode, cluster: Cluster, request: IncomingMessage, response: ServerResponse) {
    const { method = '', headers, socket } = request;
    const url = new URL(request.url!, `http://${headers.host}`);
    const body = JSON.parse((await text(request)) || 'null');
    const call = [method, url.pathname.replace('/nifi-api', ''), body?.node?.status].join(' ').trim();
    this.calls.push(call);
    try {
      if (this.failWith) refuse(this.failWith, 'An unexpected error has occurred.');
      const subject = (socket as TLSSocket).getPeerX509Certificate?.()?.subject;
      const answer = JSON.stringify(serve(node, cluster, { method, url, body, subject }));
      if (this.afterCall?.(call) === false) response.destroy();
      else response.writeHead(method === 'POST' ? 201 : 200).end(answer);
    } catch (error) {
      response.writeHead(error instanceof Refusal ? error.status : 500).end((error as Error).message);
    }
  }
}
