import type { KubeObject } from '../../kube/object.ts';
import { type EnvironmentFlags, operatorsOf } from '../environment.ts';
import { shardName } from '../shard.ts';
import { grant, type Installation, objectOf, podDefaults, shardObjects } from './objects.ts';
import { rulesOf } from './rules.ts';

export interface InstallFlags extends EnvironmentFlags {
  image: string;
  replicas: number;
  watchNamespaces?: string[];
  shards?: string[];
}

/** The settings that are lists, each with its flag of `run`. */
export const listFlags = {
  operators: '--operators',
  watchNamespaces: '--watch-namespaces',
  sharedNamespaces: '--shared-namespaces',
} as const;

function argumentsOf({ name, namespace }: Installation, flags: InstallFlags, shard: string): string[] {
  const lists = Object.entries(listFlags).flatMap(([setting, flag]) => {
    const values = flags[setting as keyof typeof listFlags];
    return values ? [`${flag}=${values.join(',')}`] : [];
  });
  return [
    'run',
    `--lease=${name}`,
    `--operator-namespace=${namespace}`,
    ...lists,
    ...Object.entries(flags.option ?? {}).map(([key, value]) => `--option=${key}=${value}`),
    ...(flags.allowExec ? ['--allow-exec'] : []),
    ...(shard ? [`--shard=${shard}`] : []),
  ];
}

export function namespaceOf(name: string): KubeObject {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

/** Everything that runs the operator, but for its namespace and the CRDs. */
export async function installObjects(installation: Installation, flags: InstallFlags): Promise<KubeObject[]> {
  const { image, replicas, watchNamespaces, sharedNamespaces = [], shards = [] } = flags;
  const { watched, shared, cluster } = rulesOf(await operatorsOf(installation.product, flags));
  // Roles lie outside our namespace, so their name must tell installations apart.
  const role = `${installation.namespace}:${installation.name}`;
  const everywhere = watchNamespaces ? cluster : [...watched, ...cluster];
  const onlyShared = sharedNamespaces.filter((namespace) => watchNamespaces?.includes(namespace) === false);
  return [
    objectOf(installation, 'v1', 'ServiceAccount'),
    ...(everywhere.length > 0 ? grant(installation, role, everywhere) : []),
    ...(watchNamespaces ?? []).flatMap((namespace) => grant(installation, role, watched, namespace)),
    ...onlyShared.flatMap((namespace) => grant(installation, role, shared, namespace)),
    ...['', ...shards].flatMap((shard) => {
      const args = argumentsOf(installation, flags, shard);
      return shardObjects(installation, shardName(installation.name, shard), {
        ...podDefaults,
        image,
        replicas,
        args,
      });
    }),
  ];
}
