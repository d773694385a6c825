import { kinds } from '../../../index.ts';
import type { Installation } from '../model/installation.ts';
import { expand } from '../model/scope.ts';
import { OPERATOR_USER } from '../settings.ts';
import { OPERATOR_PROFILE } from './defaults.ts';
import { checkPath, REMOVED, readPaths } from './document.ts';
import { type Entry, entriesOf } from './entries.ts';
import {
  derivedPassword,
  hashed,
  OTHER_LOGIN,
  PASSWORD_KEYS,
  passwordOf,
  readSecret,
  type UserValue,
} from './passwords.ts';

type User = Map<string, UserValue>;

export interface Users {
  /** By `<user>/<path>`. */
  values: Map<string, UserValue>;
  /** The passwords made for users who have none in the spec. */
  generated: Record<string, string>;
}

const OWN_PODS = String.raw`(chi-{chi}-[^.]+\d+-\d+|clickhouse\-{chi})\.{namespace}\.svc\.cluster\.local$`;

function entriesByUser(chi: Installation): Map<string, Map<string, Entry>> {
  const users = new Map([['default', new Map<string, Entry>()]]);
  for (const [path, entry] of entriesOf(chi, 'users', [chi.spec.configuration?.users])) {
    const [name = '', ...rest] = path.replace('{clickhouseOperatorUser}', OPERATOR_USER).split('/');
    const key = rest.join('/');
    checkPath(chi.inputs, name, entry);
    if (!key) chi.inputs.ignore(entry.field, 'write it as "<user>/<setting>"');
    else if (name === OPERATOR_USER && rest[0] !== 'networks') {
      chi.inputs.ignore(entry.field, "only the networks of the operator's own user can be set");
    } else users.set(name, (users.get(name) ?? new Map()).set(key, entry));
  }
  return users;
}

function readUser({ inputs }: Installation, entries: Map<string, Entry>): User {
  const viaEnv = new Map<string, UserValue['viaEnv']>();
  const plain = new Map([...entries].filter(([key]) => !PASSWORD_KEYS.includes(key)));
  const paths = readPaths(inputs, plain, (secret, path, { field }) => {
    viaEnv.set(path, secret);
    return [readSecret(inputs, secret, field) ?? ''];
  });
  const user: User = new Map(
    [...paths].map(([key, texts]) => [key, { texts: texts as string[], viaEnv: viaEnv.get(key) }]),
  );
  const password = passwordOf(inputs, entries);
  return password ? user.set(...password) : user;
}

function withDefaults(user: User, defaults: Record<string, string | string[]>): User {
  const values = Object.entries(defaults).map(([key, text]): [string, UserValue] => [
    key,
    { texts: [text].flat() },
  ]);
  return new Map([...values, ...user]);
}

function operatorUser(user: User, credential: string): User {
  return withDefaults(user, {
    ...(user.size === 0 && { 'networks/ip': '::/0' }),
    profile: OPERATOR_PROFILE,
    quota: 'default',
    access_management: '1',
    named_collection_control: '1',
    show_named_collections_secrets: '1',
  }).set(...hashed(credential));
}

/** Every user may connect from the installation's own pods, since distributed queries do. */
function ordinaryUser(chi: Installation, user: User, addresses: string[]): User {
  const own = user.get('networks/ip');
  const texts = [...new Set(['::1', '127.0.0.1', ...addresses, ...(own?.texts ?? [])])];
  const defaults = { profile: 'default', quota: 'default', 'networks/host_regexp': expand(OWN_PODS, chi) };
  return withDefaults(user, defaults).set('networks/ip', { texts });
}

export function usersOf(chi: Installation, credential: string): Users {
  const { inputs } = chi;
  const entries = entriesByUser(chi);
  if (!entries.has(OPERATOR_USER)) entries.set(OPERATOR_USER, new Map());
  const podAddresses = inputs.live(kinds.Pod).flatMap((pod) => pod.status?.podIP ?? []);
  const users: Users = { values: new Map(), generated: {} };
  for (const [name, own] of entries) {
    const given = readUser(chi, own);
    const user =
      name === OPERATOR_USER
        ? operatorUser(given, credential)
        : ordinaryUser(chi, given, name === 'default' ? podAddresses.sort() : []);
    const otherLogin = [...user.keys()].some((key) => OTHER_LOGIN.test(key));
    // The image's own users.xml gives this user an empty password, and a user may have only one kind.
    if (name === 'default' && otherLogin) user.set('password', { texts: REMOVED });
    if (name !== 'default' && !otherLogin && !user.has('password')) {
      users.generated[name] = derivedPassword(credential, name);
      user.set(...hashed(users.generated[name]));
    }
    for (const [key, value] of user) users.values.set(`${name}/${key}`, value);
  }
  return users;
}
