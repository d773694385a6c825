import { randomUUID } from 'node:crypto';
import type { Cluster } from './cluster.ts';
import type { NifiNode } from './node.ts';
import { checkRevision, refuse } from './refusal.ts';

export interface Call {
  method: string;
  url: URL;
  body: any;
  /** Of the client's certificate. */
  subject?: string;
}

const BUNDLE = { group: 'org.apache.nifi', artifact: 'nifi-prometheus-nar' };

function authorize(node: NifiNode, cluster: Cluster, { method, url, subject }: Call, area: string) {
  if (!node.tls) return;
  const { host, port, get } = node.config;
  if (url.host !== `${host}:${port}` && !get('web.proxy.host')?.split(',').includes(url.host)) {
    refuse(421, 'Invalid Host header');
  }
  const identity = node.config.identityOf(subject ?? refuse(401, 'Unauthorized'));
  if (!node.hasPolicies) return;
  const resource = area === 'reporting-tasks' ? 'controller' : area;
  if (!cluster.tenants.allows(identity, `${method === 'GET' ? 'read' : 'write'}/${resource}`)) {
    refuse(403, `Unknown user with identity '${identity}', or no applicable policy.`);
  }
  const forwarded = node.connected && node !== cluster.coordinator && !url.pathname.endsWith('/summary');
  if (forwarded && !cluster.tenants.allows(node.identity, 'write/proxy'))
    refuse(403, `Untrusted proxy ${node.identity}`);
}

function serveCluster(node: NifiNode, cluster: Cluster, { method, body }: Call, id?: string) {
  if (!node.connected) refuse(404, 'Only a node connected to a cluster can process the request.');
  if (method === 'GET')
    return { cluster: { nodes: [...cluster.entries.values()].map((each) => cluster.describe(each)) } };
  if (method === 'DELETE') return cluster.remove(id!) ?? {};
  if (!body?.node || body.node.nodeId !== id) refuse(400, 'The node id in the body is not that of the path.');
  return { node: cluster.update(id!, body.node.status) };
}

function serveConfig(node: NifiNode, { config }: Cluster, { method, body }: Call) {
  if (method === 'PUT') {
    checkRevision(config, body.revision?.version);
    Object.assign(config, body.component);
  }
  const { version, maxTimerDrivenThreadCount, ...older } = config;
  return {
    revision: { version },
    component: { maxTimerDrivenThreadCount, ...(node.config.major === 1 && older) },
  };
}

function updateTask({ tasks }: Cluster, { body }: Call, id?: string, part?: string) {
  const task = tasks.find((each) => each.id === id) ?? refuse(404, `Unable to locate reporting task ${id}`);
  if (!part && task.state === 'RUNNING') refuse(409, 'Cannot update the reporting task while it is running');
  checkRevision(task, body.revision?.version);
  return part
    ? Object.assign(task, { state: body.state })
    : Object.assign(task.properties, body.component.properties);
}

/** The part of /nifi-api that the operator uses, with NiFi's refusals. */
export function serve(node: NifiNode, cluster: Cluster, call: Call): object {
  const { method, url, body } = call;
  const [area = '', ...rest] = url.pathname.split('/').slice(2);
  const route = `${method} /${[area, ...rest].join('/')}`;
  authorize(node, cluster, call, area);
  if (route === 'GET /flow/cluster/summary')
    return { clusterSummary: { connectedToCluster: node.connected } };
  if (node.connected && !cluster.coordinator)
    refuse(503, 'No node has yet been elected Cluster Coordinator.');
  if (area === 'controller' && rest[0] === 'cluster') return serveCluster(node, cluster, call, rest[2]);
  if (method !== 'GET') {
    if (node.config.election && !node.connected)
      refuse(400, 'This node is disconnected from its configured cluster.');
    if ([...cluster.entries.values()].some(({ status }) => status === 'CONNECTING')) {
      refuse(409, 'Cluster is unable to service request to change flow: a node is currently connecting');
    }
  }

  const { tenants, tasks, root } = cluster;
  if (area === 'tenants')
    return tenants.serveTenants(method, rest[0]!, rest[1], body, url.searchParams.get('version'));
  if (area === 'policies') return tenants.servePolicies(method, rest, body, root);
  if (area === 'reporting-tasks') return updateTask(cluster, call, ...rest);
  switch (route) {
    case 'GET /flow/status': {
      const answering = node.connected ? cluster.connected() : [node];
      const flowFilesQueued = answering.reduce((sum, each) => sum + each.queued, 0);
      return { controllerStatus: { flowFilesQueued, runningCount: node.running } };
    }
    case 'GET /flow/process-groups/root/status':
      return { processGroupStatus: { id: root } };
    case 'GET /controller/config':
    case 'PUT /controller/config':
      return serveConfig(node, cluster, call);
    case 'GET /flow/reporting-task-types':
      return { reportingTaskTypes: node.config.major === 1 ? [{ bundle: BUNDLE }] : [] };
    case 'GET /flow/reporting-tasks':
      return {
        reportingTasks: tasks.map(({ version, ...component }) => ({
          id: component.id,
          revision: { version },
          component,
        })),
      };
    case 'POST /controller/reporting-tasks':
      tasks.push({ ...body.component, id: randomUUID(), version: 1, state: 'STOPPED' });
      return {};
    default:
      return refuse(404, 'The specified resource could not be found.');
  }
}
