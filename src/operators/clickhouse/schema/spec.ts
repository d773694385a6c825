import { type Api, stringMap, z } from '../../../index.ts';
import { clusters, templateNames, zookeeper } from './clusters.ts';
import { reconcile } from './reconcile.ts';
import { storageManagement, templates } from './templates.ts';
import { choice, flag, list, pathMap, section, text } from './values.ts';

const spec = z.object({
  taskID: text('Shown in status.taskIDsCompleted once this spec has taken effect.'),
  stop: flag('Stops every server. Claims and Services stay.'),
  suspend: flag('Changes nothing until it is turned off.'),
  restart: choice(['RollingUpdate'], 'While it is set, every change of the spec restarts all hosts.'),
  troubleshoot: flag('Removes the probes, and keeps a container up for 30 minutes after its server fails.'),
  namespaceDomainPattern: z
    .string()
    .refine((pattern) => pattern.split('%s').length <= 2, 'may hold %s only once')
    .optional()
    .describe('The domain of a namespace, for which %s stands; "%s.svc.cluster.local" by default.'),
  templating: section('In a template: which installations it applies to.', {
    policy: choice(['auto', 'manual'], '"auto" applies it without being named in useTemplates.'),
    chiSelector: stringMap.optional().describe('Labels that an installation must have.'),
  }),
  useTemplates: list('ClickHouseInstallationTemplates to merge with this spec, in order.', {
    name: z.string().describe('It must exist.'),
    namespace: text('Its own by default. Another must be shared by the administrator.'),
    useType: choice(['merge'], 'How it is applied.'),
  }),
  reconcile: section('How changes are carried out.', reconcile),
  reconciling: section('An older name for reconcile, which wins where both are set.', reconcile),
  defaults: section('What applies to every host.', {
    replicasUseFQDN: flag('Hosts call each other by their full names.'),
    distributedDDL: section('Queries with ON CLUSTER.', { profile: text('The profile that they run with.') }),
    storageManagement: section('For claim templates that say nothing themselves.', storageManagement),
    templates: templateNames,
  }),
  configuration: section("The servers' configuration.", {
    zookeeper,
    users: pathMap('Users, as paths such as "app/password". A list repeats the element.'),
    profiles: pathMap('Profiles, as paths such as "default/max_threads".'),
    quotas: pathMap('Quotas, as paths such as "default/interval/duration".'),
    settings: pathMap('Server settings, as paths such as "logger/level". "_removed_" removes one.'),
    files: pathMap('Files by name. The prefix config.d/, users.d/ or conf.d/ picks the folder.'),
    clusters,
  }),
  templates,
});

export type Spec = z.infer<typeof spec>;

type Item<List> = NonNullable<List> extends (infer T)[] ? T : never;
export type Templates = NonNullable<Spec['templates']>;
export type HostTemplate = Item<Templates['hostTemplates']>;
export type PodTemplate = Item<Templates['podTemplates']>;
export type ClaimTemplate = Item<Templates['volumeClaimTemplates']>;
export type ServiceTemplate = Item<Templates['serviceTemplates']>;
export type ClusterSpec = Item<z.infer<typeof clusters>>;
export type ShardSpec = Item<NonNullable<ClusterSpec['layout']>['shards']>;
export type HostSpec = Item<ShardSpec['replicas']>;

export const installationApi: Api<Spec> = {
  group: 'clickhouse.altinity.com',
  versions: ['v1'],
  kind: 'ClickHouseInstallation',
  plural: 'clickhouseinstallations',
  shortNames: ['chi'],
  description: 'One or more ClickHouse clusters, with their shards and replicas.',
  spec,
  columns: [
    { name: 'Clusters', type: 'integer', jsonPath: '.status.clusters' },
    { name: 'Shards', type: 'integer', jsonPath: '.status.shards' },
    { name: 'Hosts', type: 'integer', jsonPath: '.status.hosts' },
    { name: 'Status', type: 'string', jsonPath: '.status.status' },
  ],
};

export const templateApi: Api<Spec> = {
  group: installationApi.group,
  versions: ['v1'],
  kind: 'ClickHouseInstallationTemplate',
  plural: 'clickhouseinstallationtemplates',
  shortNames: ['chit'],
  description: 'A part of a spec that ClickHouseInstallations share.',
  spec,
};
