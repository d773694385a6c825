import { type Group, type Health, type Member, messageOf } from '../../../index.ts';
import { label } from '../labels.ts';
import type { Policy } from '../model/policy.ts';
import { digestIn, type Settings } from '../settings.ts';
import { parseVersion, type Version } from '../version.ts';
import { Server } from './server.ts';
import { sql } from './sql.ts';

export type Shard = Group<Settings>;

/** A server that answers. */
export interface Seen {
  server: Server;
  version: Version;
  /** Whether it has loaded the configuration that was last rendered. */
  current: boolean;
  readOnlyTables: number;
  lagSeconds: number;
}

/** By member: what it said, or why it said nothing. */
export type View = Map<string, Seen | string>;

type Vitals = Record<'version' | 'common' | 'host' | 'users' | 'read_only' | 'lag', string | number>;

const VITALS = sql`
  SELECT version() AS version,
    (SELECT any(substitution) FROM system.macros WHERE macro = ${digestIn.commonMacro}) AS common,
    (SELECT any(substitution) FROM system.macros WHERE macro = ${digestIn.hostMacro}) AS host,
    (SELECT any(value) FROM system.settings WHERE name = ${digestIn.usersSetting}) AS users,
    (SELECT countIf(is_readonly OR is_session_expired) FROM system.replicas) AS read_only,
    (SELECT max(absolute_delay) FROM system.replicas) AS lag`;

export async function ask(member: Member, shard: Shard): Promise<Seen | string> {
  if (!member.ip || !member.running) return 'it does not run';
  const { digests, hosts } = shard.settings;
  try {
    const server = await Server.of(member, shard);
    const { version, common, host, users, read_only, lag } = await server.row<Vitals>(VITALS);
    return {
      server,
      version: parseVersion(`${version}`),
      current:
        common === digests.common && users === digests.users && host === (hosts[member.name]?.digest ?? host),
      readOnlyTables: Number(read_only),
      lagSeconds: Number(lag),
    };
  } catch (error) {
    return messageOf(error).replace(`${member.name}: `, '');
  }
}

export async function observe(shard: Shard): Promise<View> {
  const answers = shard.members.map(async (member) => [member.name, await ask(member, shard)] as const);
  return new Map(await Promise.all(answers));
}

export function seen(member: Member, view: View): Seen | undefined {
  const answer = view.get(member.name);
  return typeof answer === 'string' ? undefined : answer;
}

export function clusterOf(member: Member): string {
  return member.labels[label('cluster')] ?? '';
}

export function policyFor(member: Member, { settings }: Shard): Policy {
  return settings.policies[clusterOf(member)] ?? settings.defaultPolicy;
}

/** A member that is being removed no longer counts as joined, and still has its tables. */
export function hasTables(member: Member, { settings }: Shard): boolean {
  return member.joined || (member.leaving && settings.departures[member.name]?.joined === true);
}

export function health(member: Member, view: View, shard: Shard): Health {
  const answer = view.get(member.name) ?? 'it was not asked';
  if (typeof answer === 'string') return { healthy: false, reason: answer };
  if (answer.readOnlyTables > 0) {
    return { healthy: false, reason: 'replicated tables are read-only; check its connection to ZooKeeper' };
  }
  const limit = policyFor(member, shard).maxLagSeconds;
  if (answer.lagSeconds > limit) return { healthy: false, reason: `it lags by more than ${limit} s` };
  return { healthy: true };
}
