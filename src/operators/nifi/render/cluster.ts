import { type Inputs, inheritable, kinds, type Rendering } from '../../../index.ts';
import { userProperties } from '../config/files.ts';
import { flowFormat } from '../config/flow-format.ts';
import { storedProperties } from '../config/stored.ts';
import { controllerOf, idOf, nodeIdentity } from '../names.ts';
import type { Cluster } from '../schema/cluster.ts';
import type { Settings } from '../settings.ts';
import { nodesStateOf } from '../status.ts';
import { tenancyOf } from '../tenants/register.ts';
import { type Access, credentialsOf, wiringOf } from '../wiring.ts';
import { authorityFor } from './authority.ts';
import { check } from './checks.ts';
import { storageFinder } from './claims.ts';
import { loginOf } from './containers.ts';
import { restartNeeded } from './full-restart.ts';
import { type Ports, portsOf } from './listeners.ts';
import { managedTenants } from './managed.ts';
import { type Node, nodesOf } from './node.ts';
import { budgetOf, servicesOf } from './services.ts';
import { type RenderedNode, renderNode } from './workload.ts';

const DEFAULT_PATIENCE_MINUTES = 5;

/** The ids of the nodes that bring the first users. Others take over the role when all of them are gone. */
function foundersOf(cluster: Cluster, inputs: Inputs): string[] {
  const ids = cluster.spec.nodes.map(({ id }) => String(id));
  const recorded = nodesStateOf(cluster);
  return inputs.remember(
    'founders',
    () => Object.keys(recorded).filter((id) => recorded[id]?.initClusterNode),
    (kept) => (ids.some((id) => kept.includes(id)) ? kept : ids),
  );
}

function accessOf(cluster: Cluster, inputs: Inputs): Access {
  const adopted = inputs.remember('wiring', () => wiringOf(cluster));
  const secure = cluster.spec.listenersConfig.sslSecrets;
  const secret = secure && inputs.secret({ name: controllerOf(cluster).secretName, optional: true });
  return { cluster: cluster.metadata.name, adopted, credentials: credentialsOf(secret) };
}

function addressesOf(rendered: RenderedNode[], inputs: Inputs): Settings['addresses'] {
  const staying = new Map(rendered.map(({ id, properties }) => [id, properties]));
  const all = [...storedProperties(inputs, [...staying.keys()]), ...staying];
  return Object.fromEntries(
    all.map(([id, given]) => [id, given.get('nifi.web.https.host') || given.get('nifi.web.http.host')]),
  );
}

function tuningOf({ spec }: Cluster, nodes: Node[], ports: Ports): Pick<Settings, 'threads' | 'metricsPort'> {
  const hasEventThreads = nodes.every((node) => node.version?.major !== 2);
  return {
    metricsPort: ports.get('prometheus'),
    threads: {
      maxTimerDrivenThreadCount: spec.readOnlyConfig.maximumTimerDrivenThreadCount,
      maxEventDrivenThreadCount: hasEventThreads
        ? spec.readOnlyConfig.maximumEventDrivenThreadCount
        : undefined,
    },
  };
}

export function renderCluster(cluster: Cluster, inputs: Inputs): Rendering<Settings> {
  const { spec, metadata } = cluster;
  if (spec.type === 'external') {
    inputs.reject(
      'spec.type',
      'the operator calls only pods that it runs, so it cannot manage an external NiFi',
    );
  }
  const nodes = nodesOf(cluster, inputs);
  const ports = portsOf(cluster, nodes, inputs);
  check(cluster, nodes, inputs);

  const labels = spec.propagateLabels ? inheritable(metadata).labels : {};
  const access = accessOf(cluster, inputs);
  const founders = foundersOf(cluster, inputs);
  const storageOf = storageFinder(cluster, nodes, labels, inputs);
  const identities = spec.listenersConfig.sslSecrets ? founders : [];
  const shared = {
    cluster,
    inputs,
    labels,
    ports,
    login: loginOf(cluster, inputs),
    founders: Object.fromEntries(identities.map((id) => [id, nodeIdentity(cluster, Number(id))])),
  };
  const rendered = nodes.map((node) => {
    const format = flowFormat(cluster, inputs, node.version, userProperties(inputs, node, 'nifiProperties'));
    return renderNode(node, { ...shared, format, storage: storageOf(node) });
  });
  const objects = [
    ...authorityFor(cluster, inputs),
    ...managedTenants(cluster, inputs),
    ...servicesOf(cluster, labels, inputs),
    ...budgetOf(cluster, inputs),
    ...rendered.filter((node) => !node.waitingFor).map(({ secret }) => secret),
  ];
  const settings: Settings = {
    access,
    founders,
    addresses: addressesOf(rendered, inputs),
    nodes: Object.fromEntries(rendered.map((node) => [node.id, node.settings])),
    offloadPatienceMs: 60_000 * (spec.nifiClusterTaskSpec.retryDurationMinutes || DEFAULT_PATIENCE_MINUTES),
    ...tuningOf(cluster, nodes, ports),
    tenancy: tenancyOf(cluster, inputs),
  };

  const restart = restartNeeded(cluster, nodes, access.adopted, inputs);
  const workloads = rendered.map(({ workload, waitingFor }) => ({
    ...workload,
    stopped: restart === 'full' || !!waitingFor,
  }));
  if (restart === 'unapproved') {
    // Running nodes depend on their Services and files as they are.
    return {
      objects: [],
      workloads,
      settings,
      holdWorkloads: true,
      waitingFor: 'approval to stop all nodes',
    };
  }
  const present = [...inputs.live(kinds.Pod).map((pod) => pod.metadata.labels), ...inputs.roster().values()];
  const isPresent = (node: RenderedNode): boolean => present.some((each) => idOf(each) === node.id);
  const blocked = rendered.filter((node) => node.waitingFor);
  const waitingFor = blocked[0]?.waitingFor ?? (restart === 'full' ? 'all nodes to stop' : undefined);
  return { objects, workloads, settings, waitingFor, holdWorkloads: blocked.some(isPresent) };
}
