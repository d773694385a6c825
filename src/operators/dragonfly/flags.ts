import { flagValue, parseFlags } from '../../index.ts';
import type { Scope } from './feature.ts';
import { ADMIN_PORT } from './names.ts';

const DEFAULTS = [
  '--alsologtostderr',
  '--break_replication_on_master_restart=true',
  '--primary_port_http_enabled=false',
  `--admin_port=${ADMIN_PORT}`,
  '--admin_nopass',
];

const REACH = 'the operator and the replicas could not reach the admin port';

/** Flags that users cannot set, each with what would happen if they did. */
const RESERVED = new Map([
  ['admin_port', REACH],
  ['admin_bind', REACH],
  ['admin_nopass', REACH],
  ['no_tls_on_admin_port', REACH],
  ['port', 'the Service could not reach the master'],
  ['replicaof', 'the pod would not follow the elected master'],
  ['break_replication_on_master_restart', 'replicas would copy a master that restarted empty'],
]);

export function isOn(args: readonly string[] | undefined, name: string): boolean {
  return /^(?:true|t|yes|y|1)$/i.test(flagValue(args, name) ?? '');
}

/** The defaults, the user's flags, then those that fields of the spec generate. */
export function commandLine({ spec, inputs }: Scope, generated: string[]): string[] {
  const own = spec.args ?? [];
  const ours = [...DEFAULTS, ...generated];
  const dropped = new Set<number>();
  for (const { name, value, at } of parseFlags(own)) {
    const harm = RESERVED.get(name) ?? RESERVED.get(name.replace(/^no/, ''));
    if (harm === undefined && flagValue(generated, name) === undefined) continue;
    for (const index of at) dropped.add(index);
    if (flagValue(ours, name) === value) continue;
    const reason = harm ? `--${name} is left out, or ${harm}` : `another field of the spec sets --${name}`;
    inputs.ignore([own, at[0]], reason);
  }
  return [...DEFAULTS, ...own.filter((_, index) => !dropped.has(index)), ...generated];
}
