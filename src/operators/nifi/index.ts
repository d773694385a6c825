import { type Api, certificateKinds, defineOperator, kinds, type Operator } from '../../index.ts';
import { KONPYUTAIKA, nifiKind, ORANGE } from './names.ts';
import { unsupportedKinds } from './render/checks.ts';
import { renderCluster } from './render/cluster.ts';
import { clusterSpec } from './schema/cluster.ts';
import { groupSpec, userSpec } from './schema/tenants.ts';
import { clusterStatus } from './status.ts';
import { keepRegister } from './tenants/register.ts';
import { renderGroup, renderUser } from './tenants/render.ts';
import { tenantTask } from './tenants/sync.ts';

const POLL_MS = 15_000;

/** NiFiKop's kinds in one of the two API groups that it has had. */
function operatorsOf(group: string): Operator[] {
  const versions: Api['versions'] = group === ORANGE ? ['v1alpha1'] : ['v1', 'v1alpha1'];
  const api = (kind: string): Pick<Api, 'group' | 'versions' | 'kind' | 'plural'> => ({
    group,
    versions,
    kind,
    plural: nifiKind(group, kind).plural,
  });
  const predecessor = (...finalizers: [plural: string, name: string][]): Operator['predecessor'] => ({
    fieldManagers: ['manager'],
    pods: [{ labelSelector: 'control-plane=nifikop' }],
    finalizers: finalizers.map(([plural, name]) => `${plural}.${group}/${name}`),
  });
  const [users, groups] = [nifiKind(group, 'NifiUser'), nifiKind(group, 'NifiUserGroup')];
  const nodes = { kind: kinds.Pod, labelSelector: 'app=nifi,nifi_cr' };
  const surroundings = [{ kind: nifiKind(group, 'NifiCluster') }, nodes, { kind: users }];
  const clusterColumn = { name: 'Cluster', type: 'string', jsonPath: '.spec.clusterRef.name' } as const;

  const cluster = defineOperator({
    name: 'nifi',
    api: {
      ...api('NifiCluster'),
      description: 'An Apache NiFi cluster, with a pod for each node.',
      spec: clusterSpec,
      columns: [{ name: 'State', type: 'string', jsonPath: '.status.state' }],
    },
    labels: { common: { app: 'nifi' }, owner: 'nifi_cr' },
    produces: [kinds.Pod, kinds.Service, kinds.PodDisruptionBudget, ...certificateKinds, users, groups],
    reads: [nodes, ...[users, groups, ...unsupportedKinds(group)].map((kind) => ({ kind }))],
    predecessor: predecessor(['nificlusters', 'finalizer'], ['nificlusters', 'users']),
    render: renderCluster,
    members: { hooks: async () => (await import('./protocol/hooks.ts')).hooks, pollMs: POLL_MS },
    task: { run: keepRegister },
    status: clusterStatus,
  });
  const user = defineOperator({
    name: 'nifi',
    api: {
      ...api('NifiUser'),
      description: 'A user of a NiFi cluster, with its policies and a client certificate.',
      spec: userSpec,
      columns: [clusterColumn],
    },
    labels: { common: { app: 'nifi' }, owner: 'nifi_user' },
    produces: certificateKinds,
    reads: surroundings,
    predecessor: predecessor(['nifiusers', 'finalizer']),
    render: renderUser,
    task: tenantTask('users'),
  });
  const userGroup = defineOperator({
    name: 'nifi',
    api: {
      ...api('NifiUserGroup'),
      description: 'A group of users of a NiFi cluster, with its policies.',
      spec: groupSpec,
      columns: [clusterColumn],
    },
    labels: { common: { app: 'nifi' }, owner: 'nifi_user_group' },
    produces: [],
    reads: [...surroundings, { kind: groups }],
    predecessor: predecessor(['nifiusergroups', 'finalizer']),
    render: renderGroup,
    task: tenantTask('userGroups'),
  });
  return [cluster, user, userGroup];
}

export const nifi: Operator[] = [KONPYUTAIKA, ORANGE].flatMap(operatorsOf);
