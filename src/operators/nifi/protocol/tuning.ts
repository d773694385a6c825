import { done, type Outcome, progressed } from '../../../index.ts';
import type { Settings } from '../settings.ts';
import type { Api, Revised } from './api.ts';

const TASK_NAME = 'managed-prometheus';
const TASK_TYPE = 'org.apache.nifi.reporting.prometheus.PrometheusReportingTask';
const TASK_PORT = 'prometheus-reporting-task-metrics-endpoint-port';

type Task = Revised<{ name: string; state: string; properties: Record<string, string> }>;

async function setThreads(api: Api, threads: Settings['threads']): Promise<Outcome | undefined> {
  const wanted = Object.entries(threads).filter(([, count]) => count !== undefined);
  if (wanted.length === 0) return undefined;
  const { revision, component } = await api<Revised<Record<string, number>>>('GET', '/controller/config');
  const changed = wanted.filter(([key, count]) => key in component && component[key] !== count);
  if (changed.length === 0) return undefined;
  await api('PUT', '/controller/config', { revision, component: Object.fromEntries(changed) });
  return progressed(`Set ${changed.map(([key, count]) => `${key} to ${count}`).join(' and ')}`);
}

async function createTask(api: Api, port: string): Promise<Outcome> {
  type Types = { reportingTaskTypes: { bundle: object }[] };
  const [found] = (await api<Types>('GET', `/flow/reporting-task-types?type=${TASK_TYPE}`))
    .reportingTaskTypes;
  if (!found) return done;
  const properties = {
    [TASK_PORT]: port,
    'prometheus-reporting-task-metrics-strategy': 'All Components',
    'prometheus-reporting-task-metrics-send-jvm': 'true',
  };
  const component = { name: TASK_NAME, type: TASK_TYPE, bundle: found.bundle, properties };
  await api('POST', '/controller/reporting-tasks', { revision: { version: 0 }, component });
  return progressed(`Created the reporting task ${TASK_NAME}`);
}

async function serveMetrics(api: Api, port: string): Promise<Outcome> {
  const { reportingTasks } = await api<{ reportingTasks: Task[] }>('GET', '/flow/reporting-tasks');
  const task = reportingTasks.find(({ component }) => component?.name === TASK_NAME);
  if (!task) return createTask(api, port);
  const { id, revision, component } = task;
  const path = `/reporting-tasks/${encodeURIComponent(id)}`;
  const moved = component.properties[TASK_PORT] !== port;
  if (moved && component.state !== 'RUNNING') {
    await api('PUT', path, { revision, component: { id, properties: { [TASK_PORT]: port } } });
    return progressed(`Moved the reporting task ${TASK_NAME} to port ${port}`);
  }
  if (!moved && component.state !== 'STOPPED') return done;
  await api('PUT', `${path}/run-status`, { revision, state: moved ? 'STOPPED' : 'RUNNING' });
  return progressed(`${moved ? 'Stopped' : 'Started'} the reporting task ${TASK_NAME}`);
}

/** Applies the settings that NiFi keeps in its flow, and takes with no restart. */
export async function tune(api: Api, { threads, metricsPort }: Settings): Promise<Outcome> {
  return (await setThreads(api, threads)) ?? (metricsPort ? serveMetrics(api, String(metricsPort)) : done);
}
