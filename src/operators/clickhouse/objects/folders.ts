import { type KubeObject, type k8s, kinds } from '../../../index.ts';
import type { Files } from '../config/document.ts';
import type { UsersFolder } from '../config/users-folder.ts';
import { label } from '../labels.ts';
import type { Installation } from '../model/installation.ts';
import { expand, type Scope, USERS_FOLDER } from '../model/scope.ts';
import { metadataOf } from './metadata.ts';

export function configMapOf(
  chi: Installation,
  scope: Scope,
  pattern: string,
  role: string,
  data: Files,
): KubeObject {
  const metadata = {
    name: expand(pattern, scope),
    ...metadataOf(chi, scope, { [label('ConfigMap')]: role }),
  };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data };
}

function secretOf(chi: Installation, pattern: string, stringData: Files): KubeObject {
  const metadata = { name: expand(pattern, chi), ...metadataOf(chi, chi) };
  return { apiVersion: 'v1', kind: 'Secret', metadata, stringData };
}

function mountsConfigMap({ volumes = [] }: k8s.V1PodSpec, name: string): boolean {
  return volumes
    .flatMap((volume) => [volume, ...(volume.projected?.sources ?? [])])
    .some(({ configMap }) => configMap?.name === name);
}

/**
 * users.d as a Secret. It is also kept in a ConfigMap for as long as something mounts that: an adopted pod or
 * template, or a volume of the user's among the `rendered` pods.
 */
export function usersObjects(
  chi: Installation,
  folder: UsersFolder,
  rendered: k8s.V1PodSpec[],
): KubeObject[] {
  const { inputs } = chi;
  const live = [
    ...inputs.live(kinds.Pod).map(({ spec }) => spec),
    ...inputs.live(kinds.StatefulSet).flatMap(({ spec }) => spec.template.spec ?? []),
  ];
  const name = expand(USERS_FOLDER, chi);
  const readers = [...live, ...rendered].filter((pod) => mountsConfigMap(pod, name));
  const objects = [secretOf(chi, USERS_FOLDER, folder.files)];
  if (readers.length > 0) {
    objects.push(configMapOf(chi, chi, USERS_FOLDER, 'ChiCommonUsers', folder.forConfigMap(readers)));
  }
  for (const user of Object.keys(folder.generated)) {
    inputs.warn(
      `user ${user} has no password, so it gets the one in Secret ${expand('chi-{chi}-passwords', chi)}`,
    );
  }
  if (Object.keys(folder.generated).length > 0)
    objects.push(secretOf(chi, 'chi-{chi}-passwords', folder.generated));
  return objects;
}
