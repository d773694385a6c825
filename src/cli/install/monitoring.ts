import type { KubeObject } from '../../kube/object.ts';
import { podLabels } from '../environment.ts';
import { type Installation, objectOf } from './objects.ts';

const RESOURCE = '{{ $labels.controller }}/{{ $labels.resource }} in {{ $labels.resource_namespace }}';
const BY_RESOURCE = 'controller, resource_namespace, resource';

/** `ours` matches our series among those of other controllers, which have the same names. */
function alerts(ours: string): object[] {
  const alert = (name: string, severity: string, lasting: string, expr: string, summary: string): object => ({
    alert: `Keelson${name}`,
    expr,
    for: lasting,
    labels: { severity },
    annotations: { summary },
  });
  const leaders = `leader_election_master_status{${ours}}`;
  return [
    alert(
      'NoLeader',
      'critical',
      '2m',
      `max by (namespace, name) (${leaders}) == 0 or absent(${leaders})`,
      'No operator process leads, so nothing fails over.',
    ),
    alert(
      'ResourceStalled',
      'warning',
      '5m',
      `max by (${BY_RESOURCE}, reason) (keelson_resource_stalled{${ours}})`,
      `${RESOURCE} is stalled: {{ $labels.reason }}.`,
    ),
    alert(
      'ResourceNotReady',
      'warning',
      '30m',
      `max by (${BY_RESOURCE}) (keelson_resource_ready{${ours}}) == 0 unless on (${BY_RESOURCE}) keelson_resource_stalled{${ours}}`,
      `${RESOURCE} has not been ready for 30 minutes.`,
    ),
    alert(
      'PassesFailing',
      'warning',
      '15m',
      `sum by (controller) (rate(controller_runtime_reconcile_errors_total{${ours}}[10m])) > 0`,
      'Passes over {{ $labels.controller }} resources keep failing.',
    ),
    alert(
      'QueueSlow',
      'warning',
      '15m',
      `${quantile(0.99, 'workqueue_queue_duration_seconds', ours)} > 30`,
      '{{ $labels.controller }} resources wait over 30 s for a pass. Add CPU or a shard.',
    ),
  ];
}

function quantile(share: number, histogram: string, ours: string): string {
  return `histogram_quantile(${share}, sum by (controller, le) (rate(${histogram}_bucket{${ours}}[5m])))`;
}

function dashboard(title: string, ours: string): object {
  const rate = (counter: string, by: string): string => `sum by (${by}) (rate(${counter}{${ours}}[5m]))`;
  const panels: [title: string, unit: string, expr: string, legend: string][] = [
    ['Ready resources', 'none', `sum by (controller) (keelson_resource_ready{${ours}})`, '{{controller}}'],
    [
      'Resources not ready',
      'none',
      `sum by (controller) (1 - keelson_resource_ready{${ours}})`,
      '{{controller}}',
    ],
    [
      'Stalled resources',
      'none',
      `keelson_resource_stalled{${ours}}`,
      '{{resource_namespace}}/{{resource}}: {{reason}}',
    ],
    ['Writes (none at rest)', 'wps', rate('keelson_writes_total', 'kind, verb'), '{{verb}} {{kind}}'],
    [
      'Passes',
      'ops',
      rate('controller_runtime_reconcile_total', 'controller, result'),
      '{{controller}} {{result}}',
    ],
    [
      'Pass time, p99',
      's',
      quantile(0.99, 'controller_runtime_reconcile_time_seconds', ours),
      '{{controller}}',
    ],
    ['Queue depth', 'none', `sum by (controller) (workqueue_depth{${ours}})`, '{{controller}}'],
    ['Queue wait, p99', 's', quantile(0.99, 'workqueue_queue_duration_seconds', ours), '{{controller}}'],
    ['Failover time, p99', 's', quantile(0.99, 'keelson_failover_seconds', ours), '{{controller}}'],
    ['Leader', 'none', `leader_election_master_status{${ours}}`, '{{pod}}'],
    ['Memory', 'bytes', `process_resident_memory_bytes{${ours}}`, '{{pod}}'],
    ['CPU', 'percentunit', rate('process_cpu_seconds_total', 'pod'), '{{pod}}'],
  ];
  return {
    uid: title,
    title,
    schemaVersion: 39,
    refresh: '30s',
    time: { from: 'now-6h', to: 'now' },
    templating: { list: [{ name: 'source', label: 'Data source', type: 'datasource', query: 'prometheus' }] },
    panels: panels.map(([name, unit, expr, legendFormat], index) => ({
      id: index + 1,
      type: 'timeseries',
      title: name,
      gridPos: { x: (index % 3) * 8, y: Math.floor(index / 3) * 8, w: 8, h: 8 },
      datasource: { type: 'prometheus', uid: '$source' },
      fieldConfig: { defaults: { unit, min: 0 }, overrides: [] },
      targets: [{ refId: 'A', expr, legendFormat }],
    })),
  };
}

/** For the Prometheus operator, and for Grafana's dashboard sidecar. */
export function monitoringObjects(installation: Installation): KubeObject[] {
  const { product } = installation;
  const ours = `job="${product.name}"`;
  const board = objectOf({ ...installation, name: `${installation.name}-dashboard` }, 'v1', 'ConfigMap', {
    data: { [`${product.name}.json`]: JSON.stringify(dashboard(product.name, ours), null, 2) },
  });
  board.metadata.labels = { ...board.metadata.labels, grafana_dashboard: '1' };
  return [
    objectOf(installation, 'monitoring.coreos.com/v1', 'PodMonitor', {
      spec: {
        jobLabel: 'app.kubernetes.io/name',
        selector: { matchLabels: podLabels(product) },
        podMetricsEndpoints: [{ port: 'metrics' }],
      },
    }),
    objectOf(installation, 'monitoring.coreos.com/v1', 'PrometheusRule', {
      spec: { groups: [{ name: product.name, rules: alerts(ours) }] },
    }),
    board,
  ];
}
