import { createHmac } from 'node:crypto';
import type { Field, Inputs } from '../../../index.ts';
import type { SecretKey } from '../schema/values.ts';
import { sha256 } from './document.ts';
import type { Entry } from './entries.ts';

/** A value of a user's, and the Secret key that it came from where a variable used to carry it. */
export interface UserValue {
  texts: string[];
  viaEnv?: SecretKey;
}

/** The forms of a password, strongest claim first, with the number of hex digits that each has. */
const FORMS = [
  ['password_double_sha1_hex', 40],
  ['password_sha256_hex', 64],
  ['password', undefined],
] as const;

const PREFIXES = ['k8s_secret_env_', 'k8s_secret_', ''];

export const PASSWORD_KEYS = FORMS.flatMap(([form]) => PREFIXES.map((prefix) => prefix + form));

/** Keys with which a user logs in without one of the passwords above. */
export const OTHER_LOGIN =
  /^(?:no_password|password_\w+|ldap|kerberos|ssl_certificates|ssh_keys|http_authentication|auth_methods|jwt)(?:\/|$)/;

export function readSecret(
  inputs: Inputs,
  { key, ...secret }: SecretKey & { namespace?: string },
  field: Field,
): string | undefined {
  return inputs.secret({ ...secret, keys: [key], field })?.text(key);
}

/** Reads `secret/key` or `namespace/secret/key`. */
function addressOf(inputs: Inputs, [text = '']: string[], field: Field): SecretKey & { namespace?: string } {
  const [key, name, namespace, ...more] = text.split('/').reverse();
  if (key && name && more.length === 0) return { key, name, namespace };
  return inputs.reject(field, 'must be "secret/key" or "namespace/secret/key"');
}

function readForm(
  inputs: Inputs,
  prefix: string,
  { field, read }: Entry,
): { text?: string; viaEnv?: SecretKey } {
  const value = read();
  if (Array.isArray(value) && !prefix) return { text: value[0] };
  const address = Array.isArray(value) ? addressOf(inputs, value, field) : value;
  if (prefix === 'k8s_secret_') return { text: readSecret(inputs, address, field) };
  // A pod's variables can come only from its own namespace, so that is where this form has always looked.
  const viaEnv = { name: address.name, key: address.key, optional: address.optional };
  return { text: readSecret(inputs, viaEnv, field), viaEnv };
}

/** The one element that holds a user's password, from that user's entries. Those that lose are not read. */
export function passwordOf(inputs: Inputs, entries: Map<string, Entry>): [string, UserValue] | undefined {
  for (const [form, digits] of FORMS) {
    for (const prefix of PREFIXES) {
      const entry = entries.get(prefix + form);
      const { text, viaEnv } = entry ? readForm(inputs, prefix, entry) : {};
      if (!entry || !text) continue;
      // A password from a variable was never hashed, and MySQL and PostgreSQL clients need it that way.
      if (!digits) return viaEnv ? [form, { texts: [text], viaEnv }] : hashed(text);
      if (!new RegExp(`^[0-9a-fA-F]{${digits}}$`).test(text.trim())) {
        inputs.reject(entry.field, `must be ${digits} hexadecimal digits`);
      }
      return [form, { texts: [text.trim()], viaEnv }];
    }
  }
  return undefined;
}

export function hashed(password: string): [string, UserValue] {
  return ['password_sha256_hex', { texts: [sha256(password)] }];
}

/** A password that lasts as long as the installation's credential, and gives nothing of it away. */
export function derivedPassword(credential: string, user: string): string {
  return createHmac('sha256', credential).update(user).digest('base64url').slice(0, 32);
}
