import { flagValue } from '../../index.ts';
import type { Feature, Scope } from './feature.ts';
import { isOn } from './flags.ts';
import { CONTAINER } from './names.ts';
import type { Spec } from './schema.ts';

const TLS_DIR = '/etc/dragonfly-tls';

type KeyRef = NonNullable<Spec['aclFromSecret']>;

/** The key's fingerprint, and whether it is optional and missing. */
function lookUp({ inputs }: Scope, ref: KeyRef): { fingerprint: string | undefined; skipped: boolean } {
  const { name, key, optional } = ref;
  const secret = inputs.secret({ name, keys: [key], optional, field: [ref] });
  return { fingerprint: secret?.fingerprint(key), skipped: !!optional && !secret?.keys.includes(key) };
}

/** Mounts one key of a Secret, and points a flag at it. */
function secretFile(
  scope: Scope,
  ref: KeyRef | undefined,
  at: Record<'volume' | 'dir' | 'file' | 'flag', string>,
): Feature {
  if (!ref) return {};
  const { fingerprint, skipped } = lookUp(scope, ref);
  if (skipped) return {};
  return {
    args: [`--${at.flag}=${at.dir}/${at.file}`],
    mounts: [{ name: at.volume, mountPath: at.dir }],
    volumes: [
      { name: at.volume, secret: { secretName: ref.name, items: [{ key: ref.key, path: at.file }] } },
    ],
    restartOn: [fingerprint],
  };
}

export function acl(scope: Scope): Feature {
  const at = { volume: 'dragonfly-acl', dir: '/var/lib/dragonfly', file: 'dragonfly.acl', flag: 'aclfile' };
  return secretFile(scope, scope.spec.aclFromSecret, at);
}

export function clientCa(scope: Scope): Feature {
  const { spec, inputs } = scope;
  if (!spec.tlsSecretRef && !isOn(spec.args, 'tls')) {
    inputs.ignore(
      'spec.authentication.clientCaCertSecret',
      'clients show no certificate without tlsSecretRef',
    );
    return {};
  }
  const at = {
    volume: 'client-ca-cert',
    dir: '/etc/dragonfly/tls',
    file: 'ca.crt',
    flag: 'tls_ca_cert_file',
  };
  return secretFile(scope, spec.authentication?.clientCaCertSecret, at);
}

export function password(scope: Scope): Feature {
  const { spec, inputs } = scope;
  const ref = spec.authentication?.passwordFromSecret;
  if (!ref) return {};
  if (flagValue(spec.args, 'requirepass') !== undefined) {
    inputs.ignore([ref], '--requirepass in args wins; remove it');
    return {};
  }
  return {
    env: [{ name: 'DFLY_requirepass', valueFrom: { secretKeyRef: ref } }],
    restartOn: [lookUp(scope, ref).fingerprint],
  };
}

function authenticatesClients({ authentication, args, env = [], additionalContainers = [] }: Spec): boolean {
  const flags = ['requirepass', 'tls_ca_cert_file', 'tls_ca_cert_dir', 'flagfile'];
  return (
    !!(authentication?.passwordFromSecret ?? authentication?.clientCaCertSecret) ||
    flags.some((flag) => flagValue(args, flag) || env.some(({ name }) => name === `DFLY_${flag}`)) ||
    env.some(({ name }) => name === 'DFLY_PASSWORD') ||
    additionalContainers.some(({ name }) => name === CONTAINER)
  );
}

export function tls({ spec, namespace, inputs }: Scope): Feature {
  const ref = spec.tlsSecretRef;
  if (!ref) return isOn(spec.args, 'tls') ? { args: ['--no_tls_on_admin_port'] } : {};
  if (!authenticatesClients(spec)) {
    inputs.reject(
      [ref],
      'Dragonfly does not start with TLS alone; also set authentication.passwordFromSecret or authentication.clientCaCertSecret',
    );
  }
  if (ref.namespace && ref.namespace !== namespace) {
    inputs.ignore(
      [ref, 'namespace'],
      `a pod mounts only Secrets of its own namespace, so ${ref.name} is read from there`,
    );
  }
  const keys = ['tls.crt', 'tls.key'];
  return {
    args: [
      '--no_tls_on_admin_port',
      '--tls',
      `--tls_cert_file=${TLS_DIR}/tls.crt`,
      `--tls_key_file=${TLS_DIR}/tls.key`,
    ],
    mounts: [{ name: 'dragonfly-tls', mountPath: TLS_DIR, readOnly: true }],
    volumes: [{ name: 'dragonfly-tls', secret: { secretName: ref.name } }],
    restartOn: [inputs.secret({ name: ref.name, keys, field: [ref] })?.fingerprint(...keys)],
  };
}
