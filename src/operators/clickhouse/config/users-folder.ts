import { element, type k8s, kinds } from '../../../index.ts';
import type { Installation } from '../model/installation.ts';
import { expand, USERS_FOLDER } from '../model/scope.ts';
import { mainContainer } from '../objects/container.ts';
import { digestIn } from '../settings.ts';
import type { Version } from '../version.ts';
import { adoptedFiles } from './adopted.ts';
import { OPERATOR_PROFILE, usersDefaults } from './defaults.ts';
import {
  digestOf,
  elementsOf,
  envName,
  type Files,
  generatedFile,
  type Paths,
  REMOVED,
  readPaths,
  sealed,
  sha256,
} from './document.ts';
import { entriesOf } from './entries.ts';
import { filesFor, type UserFiles } from './files.ts';
import { hashed, readSecret, type UserValue } from './passwords.ts';
import { type Users, usersOf } from './users.ts';

export interface UsersFolder {
  files: Files;
  digest: string;
  mounted: UserFiles['mounted'];
  profiles: Paths;
  generated: Users['generated'];
  /** The users who still have the password `default`. */
  wellKnown: string[];
  /** The same folder for pods that mount it from a ConfigMap, with no password in plain text. */
  forConfigMap(pods: k8s.V1PodSpec[]): Files;
}

function sectionFile(section: string, paths: Paths): Files {
  return paths.size > 0 ? generatedFile(section, [element(section, elementsOf(paths))]) : {};
}

function readSection(chi: Installation, section: 'profiles' | 'quotas'): Paths {
  const entries = entriesOf(chi, section, [chi.spec.configuration?.[section]]);
  return readPaths(chi.inputs, entries, (secret, _, { field }) => [
    readSecret(chi.inputs, secret, field) ?? '',
  ]);
}

/** Clients of an adopted installation may log in with the password that the Altinity operator gave out. */
function keepWellKnownPasswords(chi: Installation, users: Users): string[] {
  const adopted = chi.inputs.inherited(
    kinds.ConfigMap,
    expand(USERS_FOLDER, chi),
    'wellKnown',
    ({ data }) => {
      const file = data?.['chop-generated-users.xml'] ?? '';
      const elementOf = (name: string): string =>
        file.slice(file.indexOf(`<${name}>`), file.indexOf(`</${name}>`));
      return Object.keys(users.generated).filter((name) => elementOf(name).includes(sha256('default')));
    },
  );
  const kept = (adopted ?? []).filter((name) => Object.hasOwn(users.generated, name));
  for (const name of kept) {
    const [key, value] = hashed('default');
    users.values.set(`${name}/${key}`, value);
    delete users.generated[name];
  }
  return kept;
}

/** A value stays in the variable that adopted pods have, for as long as its Secret holds the same. */
function stillInEnv(
  { inputs }: Installation,
  path: string,
  value: UserValue,
  pods: k8s.V1PodSpec[],
): boolean {
  const { viaEnv } = value;
  const name = envName('USERS', path);
  const carries = (pod: k8s.V1PodSpec): boolean => {
    const source = mainContainer(pod)?.env?.find((each) => each.name === name)?.valueFrom?.secretKeyRef;
    return source?.name === viaEnv?.name && source?.key === viaEnv?.key;
  };
  if (!viaEnv || !pods.every(carries)) return false;
  const fingerprint = inputs.secret({ name: viaEnv.name, optional: true })?.fingerprint(viaEnv.key) ?? '';
  return inputs.remember(`env/${name}`, () => fingerprint) === fingerprint;
}

function configMapPaths(chi: Installation, { values }: Users, pods: k8s.V1PodSpec[]): Paths {
  const paths: Paths = new Map();
  for (const [path, value] of values) {
    if (stillInEnv(chi, path, value, pods)) paths.set(path, { fromEnv: envName('USERS', path) });
    else if (value.viaEnv && /^[^/]+\/password$/.test(path)) {
      paths.set(`${path}_sha256_hex`, value.texts.map(sha256));
      if (path === 'default/password') paths.set(path, REMOVED);
    } else paths.set(path, value.texts);
  }
  return paths;
}

export function usersFolderOf(chi: Installation, credential: string, oldest: Version): UsersFolder {
  const users = usersOf(chi, credential);
  const wellKnown = keepWellKnownPasswords(chi, users);
  const profiles = readSection(chi, 'profiles');
  const own = filesFor(chi, 'users.d', { others: [chi.spec.configuration?.files] });
  const rest = {
    ...usersDefaults(oldest),
    ...adoptedFiles(chi, expand(USERS_FOLDER, chi), own.files),
    ...sectionFile('profiles', profiles),
    ...sectionFile('quotas', readSection(chi, 'quotas')),
    ...own.files,
  };
  const paths: Paths = new Map([...users.values].map(([path, { texts }]) => [path, texts]));
  const digest = digestOf([credential, rest, [...paths]]);
  const seal = `profiles/${OPERATOR_PROFILE}/${digestIn.usersSetting}`;
  const folder = (each: Paths): Files =>
    sealed({ ...rest, ...sectionFile('users', each) }, seal, digest).files;
  return {
    files: folder(paths),
    digest,
    mounted: own.mounted,
    profiles,
    generated: users.generated,
    wellKnown,
    forConfigMap: (pods) => folder(configMapPaths(chi, users, pods)),
  };
}
