import { randomBytes } from 'node:crypto';
import { type Inputs, kinds, type Rendering, type Resource } from '../../index.ts';
import { CLUSTER_SECRET_ENV, clusterSecretsOf, remoteServers } from './config/remote-servers.ts';
import { startupProfiles } from './config/restart.ts';
import { commonFolderOf, contestedSettings, hostFolderOf } from './config/server.ts';
import { departuresOf, topologyOf } from './config/topology.ts';
import { usersFolderOf } from './config/users-folder.ts';
import type { Host } from './model/host.ts';
import { type Installation, installationOf } from './model/installation.ts';
import { layoutOf } from './model/layout.ts';
import { policyOf, reportCleanup } from './model/policy.ts';
import { COMMON_FOLDER, expand, expandAll, HOST_FOLDER } from './model/scope.ts';
import { imageOf, mainContainer } from './objects/container.ts';
import { configMapOf, usersObjects } from './objects/folders.ts';
import { metadataOf } from './objects/metadata.ts';
import { clusterObjects, hostService, installationServices } from './objects/services.ts';
import { statefulSetOf } from './objects/stateful-set.ts';
import { dataHomeOf } from './objects/storage.ts';
import type { Spec } from './schema/spec.ts';
import { isOn } from './schema/values.ts';
import { OPERATOR_USER, type Settings } from './settings.ts';
import { describe } from './status.ts';
import { type Version, versionOfImage } from './version.ts';

function credentialOf(chi: Installation): string {
  const secret = { name: expand('chi-{chi}-operator', chi), labels: metadataOf(chi, chi).labels };
  const make = (): Record<string, string> => ({
    username: OPERATOR_USER,
    password: randomBytes(32).toString('hex'),
  });
  return (
    chi.inputs.generated(secret, { make }).text('password') ||
    chi.inputs.reject('spec', `Secret ${secret.name} has no password; delete it to have it made anew`)
  );
}

/** All servers read the same users.d, also those that an upgrade has not reached yet. */
function oldestVersion(chi: Installation, hosts: Host[]): Version {
  const running = chi.inputs.live(kinds.Pod).map(({ spec }) => mainContainer(spec)?.image);
  return Math.min(...[...running, ...hosts.map((host) => imageOf(chi, host))].map(versionOfImage));
}

/** The last generation that had `restart` set, so that taking the field away again restarts nothing. */
function lastRestart({ spec, generation, inputs }: Installation): number {
  return inputs.remember<number>(
    'restart',
    () => 0,
    (kept) => (spec.restart ? generation : kept),
  );
}

export function render(resource: Resource<Spec>, inputs: Inputs): Rendering<Settings> {
  const chi = installationOf(resource, inputs);
  const password = credentialOf(chi);
  const { clusters, hosts } = layoutOf(chi);
  const departures = departuresOf(chi, hosts);
  const policies = Object.fromEntries(
    clusters.map(({ name, spec, shards }) => [name, policyOf(chi, spec, shards.length)]),
  );
  const secrets = clusterSecretsOf(chi, clusters);
  const contested = contestedSettings(chi, hosts);
  const common = commonFolderOf(
    chi,
    contested,
    remoteServers(topologyOf(chi, clusters, departures), secrets),
  );
  const users = usersFolderOf(chi, password, oldestVersion(chi, hosts));
  const everyHost = [
    common.startup.files,
    startupProfiles(users.profiles),
    secrets.source?.fingerprint ?? '',
    lastRestart(chi),
  ];
  const stopped = isOn(chi.spec.stop);

  const members = hosts.map((host) => {
    const image = imageOf(chi, host);
    const own = hostFolderOf(chi, host, contested, versionOfImage(image));
    const env = new Map([...common.env, ...own.env]);
    if (secrets.source) env.set(CLUSTER_SECRET_ENV, secrets.source);
    const { object, claims, pod } = statefulSetOf(chi, host, {
      env,
      mounted: new Map([...common.mounted, ...users.mounted, ...own.mounted]),
      startupProbe: policies[host.shard.cluster.name]?.startupProbe ?? false,
    });
    const restartOn = [
      ...everyHost,
      { ...common.startup.settings, ...own.startup.settings },
      own.startup.files,
    ];
    return {
      host,
      pod,
      workload: { object, claims, restartOn, stopped, incidental: expandAll(chi.metadata, host) },
      objects: [configMapOf(chi, host, HOST_FOLDER, 'Host', own.files), hostService(chi, host)],
      settings: {
        digest: own.digest,
        image,
        dataHome: dataHomeOf(host.pod, pod),
        httpPort: host.ports.get('http'),
      },
    };
  });

  const services = installationServices(chi, hosts);
  const objects = [
    configMapOf(chi, chi, COMMON_FOLDER, 'ChiCommon', common.files),
    ...usersObjects(
      chi,
      users,
      members.map(({ pod }) => pod),
    ),
    ...services,
    ...clusters.flatMap((cluster) => clusterObjects(chi, cluster)),
    ...members.flatMap((member) => member.objects),
  ];
  chi.catalog.reportUnused();
  reportCleanup(chi);
  const remark =
    users.wellKnown.length > 0
      ? `set a password for ${users.wellKnown.join(', ')}, which is still "default"`
      : undefined;
  if (remark) inputs.warn(remark);
  return {
    objects,
    workloads: members.map(({ workload }) => workload),
    paused: isOn(chi.spec.suspend),
    remark,
    settings: {
      password,
      digests: { common: common.digest, users: users.digest },
      hosts: Object.fromEntries(members.map(({ host, settings }) => [host.pod, settings])),
      departures,
      policies,
      defaultPolicy: policyOf({ ...chi, spec: {} }, {}, 1),
      status: describe(chi, clusters, hosts, services),
    },
  };
}
