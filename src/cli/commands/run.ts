import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { Engine } from '../../engine/engine.ts';
import { Client } from '../../kube/client.ts';
import { messageOf } from '../../kube/errors.ts';
import { loadConnection } from '../../kube/kubeconfig.ts';
import { Lease } from '../../kube/lease.ts';
import { addEnvironmentFlags, type EnvironmentFlags, environmentOf, operatorsOf } from '../environment.ts';
import {
  addConnectionFlags,
  addExamples,
  type ClusterFlags,
  dnsLabel,
  dnsLabels,
  integer,
} from '../flags.ts';
import { POD_PORT } from '../install/objects.ts';
import type { Product } from '../product.ts';
import { serveEndpoints } from '../serve/endpoints.ts';
import { createLog } from '../serve/log.ts';
import { createMetrics } from '../serve/metrics.ts';
import { SHARD_LABEL, shardName, shardSelector } from '../shard.ts';

interface Flags extends ClusterFlags, EnvironmentFlags {
  watchNamespaces?: string[];
  shard?: string;
  leaderElect: boolean;
  lease: string;
  leaseSeconds: number;
  port?: number;
  logLevel: string;
  logFormat?: 'json' | 'text';
}

/** For each of stopping the engine and releasing the lease. Both fit in a pod's grace period. */
const STOP_MS = 5000;

/** V8 sizes its heap for the machine, and lets garbage pile up to several times what is live. */
const LEAN_HEAP = '--semi-space-growth-factor=1 --heap-growing-percent=30';
/** Its last tier of compilers takes memory, and about as much CPU time as it saves. */
const LEAN_COMPILERS = '--no-turbofan --no-wasm-tier-up --no-wasm-dynamic-tiering';

/** Resolves to the exit status. */
async function run(product: Product, flags: Flags): Promise<number> {
  setFlagsFromString(`${LEAN_HEAP} ${LEAN_COMPILERS}`);
  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());

  const log = createLog(flags.logLevel, flags.logFormat ?? (process.stderr.isTTY ? 'text' : 'json'));
  const operators = await operatorsOf(product, flags);
  const connection = await loadConnection(flags);
  // A file or plugin that is broken from the start is an error, not something to wait out.
  await connection.credentials();
  const userAgent = `${product.name}/${product.version}`;

  const name = shardName(flags.lease, flags.shard);
  const namespace = flags.namespace || connection.namespace;
  let lastError = '';
  const lease = new Lease(new Client(connection, { userAgent }), {
    namespace,
    name,
    identity: `${hostname()}_${randomUUID()}`,
    seconds: flags.leaseSeconds,
    onError(error) {
      if (messageOf(error) !== lastError)
        log.warn({ error: messageOf(error) }, 'a request for the lease failed');
      lastError = messageOf(error);
    },
  });
  const leads = (): boolean => !flags.leaderElect || lease.held;

  let synced = false;
  const { registry, record } = createMetrics(operators, name, leads);
  const { address, port } = await serveEndpoints({
    ...(connection.inCluster
      ? { port: flags.port ?? POD_PORT }
      : { host: '127.0.0.1', port: flags.port ?? 0 }),
    registry,
    ready: () => synced,
  });
  const names = [...new Set(operators.map((operator) => operator.name))];
  log.info(
    { version: product.version, server: connection.server, operators: names, address, port },
    'starting',
  );

  const engine = new Engine({
    ...environmentOf(product, flags),
    operators,
    connection,
    log,
    userAgent,
    namespaces: flags.watchNamespaces,
    shard: shardSelector(flags.shard),
    onEvent: record,
    guard() {
      if (!leads()) throw new Error('this process no longer holds the lease');
    },
  });
  synced = await Promise.race([engine.synced.then(() => true), stopped.then(() => false)]);
  if (synced && flags.leaderElect) {
    log.info({ lease: `${namespace}/${name}` }, 'standing by');
    await lease.acquire(stopping.signal);
  }
  if (!stopping.signal.aborted) {
    log.info('leading');
    engine.lead();
    await Promise.race([stopped, once(lease.lost, 'abort')]);
  }
  if (lease.lost.aborted) {
    log.error('lost the lease; exiting, to start again as a standby');
    return 1;
  }
  log.info('stopping');
  await Promise.race([engine.stop(), sleep(STOP_MS)]);
  await Promise.race([lease.release(), sleep(STOP_MS)]);
  return 0;
}

export function define(command: Command, product: Product): void {
  command
    .option('--watch-namespaces <names>', 'only resources in these namespaces (default: all)', dnsLabels)
    .option('--shard <name>', `only resources whose label ${SHARD_LABEL} has this value`, dnsLabel)
    .option('--no-leader-elect', 'work at once, without a lease; never run two that way')
    .option('--lease <name>', "the lease's name, to which a shard's is added", dnsLabel, product.name)
    .option('-n, --namespace <name>', "the lease's namespace (default: the context's)")
    .option('--lease-seconds <count>', 'how long a standby waits for a silent leader', integer(2, 3600), 15)
    .option(
      '--port <number>',
      `for health and metrics (default: ${POD_PORT} in a pod, else a free one on loopback)`,
      integer(0, 65535),
    )
    .addOption(
      new Option('--log-level <level>', 'what to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .addOption(new Option('--log-format <format>', 'text on a terminal, else json').choices(['json', 'text']))
    .action(async (flags: Flags) => process.exit(await run(product, flags)));
  addExamples(
    addConnectionFlags(addEnvironmentFlags(command)),
    'run',
    'run --watch-namespaces shop --no-leader-elect',
  );
}
