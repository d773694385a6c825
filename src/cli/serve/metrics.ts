import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import type { Operator } from '../../engine/operator.ts';
import type { EngineEvent } from '../../engine/options.ts';
import { keyOf } from '../../kube/object.ts';

export interface Metrics {
  registry: Registry;
  record(event: EngineEvent): void;
}

interface ResourceState {
  labels: { controller: string; resource_namespace: string; resource: string };
  ready: boolean;
  stalled?: string;
}

/** Where a name is controller-runtime's or client-go's, so are its labels and its meaning. */
export function createMetrics(operators: Operator[], lease: string, leads: () => boolean): Metrics {
  const registry = new Registry();
  const registers = [registry];
  const resources = new Map<string, ResourceState>();
  // Of two kinds with one name, the later goes by its group too.
  const controllerOf = ({ api }: Operator): string => {
    const first = operators.find((other) => other.api.kind === api.kind)?.api === api;
    return api.kind.toLowerCase() + (first ? '' : `.${api.group}`);
  };
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name, help, labelNames, registers });
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name, help, labelNames, registers });
  const seconds = (name: string, help: string, ...labelNames: string[]): Histogram =>
    new Histogram({ name, help, labelNames, registers, buckets: exponentialBuckets(0.005, 2, 16) });
  const sampled = (name: string, help: string, labelNames: string[], fill: (gauge: Gauge) => void): Gauge =>
    new Gauge({
      name,
      help,
      labelNames,
      registers,
      collect() {
        this.reset();
        fill(this);
      },
    });

  const passes = counter('controller_runtime_reconcile_total', 'Passes, by result.', 'controller', 'result');
  const errors = counter('controller_runtime_reconcile_errors_total', 'Passes that failed.', 'controller');
  const passTime = seconds('controller_runtime_reconcile_time_seconds', 'Time of a pass.', 'controller');
  const workers = gauge('controller_runtime_active_workers', 'Passes under way.', 'controller');
  const depth = gauge('workqueue_depth', 'Resources that wait for a pass.', 'name', 'controller');
  const adds = counter('workqueue_adds_total', 'Resources queued.', 'name', 'controller');
  const waitTime = seconds('workqueue_queue_duration_seconds', 'Time in the queue.', 'name', 'controller');
  const workTime = seconds('workqueue_work_duration_seconds', 'Time of a pass.', 'name', 'controller');
  const writes = counter('keelson_writes_total', 'Writes to the API server.', 'controller', 'kind', 'verb');
  const failovers = seconds('keelson_failover_seconds', 'Time that a group had no leader.', 'controller');

  // A rate misses the first count of a series that did not start at zero, and failovers are rare.
  for (const operator of operators)
    if (operator.members) failovers.zero({ controller: controllerOf(operator) });

  const ofResource = ['controller', 'resource_namespace', 'resource'];
  sampled('keelson_resource_ready', 'Whether a resource is Ready.', ofResource, (ready) => {
    for (const state of resources.values()) ready.set(state.labels, Number(state.ready));
  });
  sampled(
    'keelson_resource_stalled',
    'One for each Stalled resource.',
    [...ofResource, 'reason'],
    (stalled) => {
      for (const { labels, stalled: reason } of resources.values())
        if (reason) stalled.set({ ...labels, reason }, 1);
    },
  );
  sampled('leader_election_master_status', 'Whether this process leads.', ['name'], (status) =>
    status.set({ name: lease }, Number(leads())),
  );
  // prom-client's default metrics would wake the process every 10 ms.
  sampled('process_resident_memory_bytes', 'Resident memory.', [], (size) =>
    size.set(process.memoryUsage.rss()),
  );
  gauge('process_start_time_seconds', 'When the process started.').set(performance.timeOrigin / 1000);
  new Counter({
    name: 'process_cpu_seconds_total',
    help: 'User and system time.',
    registers,
    collect() {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });

  function record(event: EngineEvent): void {
    const controller = controllerOf(event.operator);
    const queue = { name: controller, controller };
    switch (event.type) {
      case 'queued':
        adds.inc(queue);
        depth.set(queue, event.depth);
        break;
      case 'started':
        depth.set(queue, event.depth);
        waitTime.observe(queue, event.waitedMs / 1000);
        workers.inc({ controller });
        break;
      case 'passed':
        workers.dec({ controller });
        passes.inc({ controller, result: event.result === 'requeue' ? 'requeue_after' : event.result });
        errors.inc({ controller }, Number(event.result === 'error'));
        passTime.observe({ controller }, event.tookMs / 1000);
        workTime.observe(queue, event.tookMs / 1000);
        break;
      case 'wrote':
        writes.inc({ controller, kind: event.kind, verb: event.verb });
        break;
      case 'state': {
        const { metadata } = event.resource;
        const labels = { controller, resource_namespace: metadata.namespace, resource: metadata.name };
        resources.set(`${controller}/${keyOf(metadata)}`, {
          labels,
          ready: event.ready,
          stalled: event.stalled,
        });
        break;
      }
      case 'gone':
        resources.delete(`${controller}/${event.key}`);
        break;
      case 'failover':
        failovers.observe({ controller }, event.tookMs / 1000);
    }
  }

  return { registry, record };
}
