import type { Json } from '../../index.ts';
import type { Policy } from './model/policy.ts';

export const OPERATOR_USER = 'keelson';

/**
 * Each folder of configuration holds its own digest, in a place that SQL can read back. That is how the
 * operator knows that a server has loaded it.
 */
export const digestIn = {
  commonMacro: 'keelson-common-config',
  hostMacro: 'keelson-host-config',
  /** A setting of the operator's profile that has no effect on its queries. */
  usersSetting: 'format_schema',
} as const;

export interface HostSettings {
  digest: string;
  image: string;
  /** Where its tables outlive its pod. */
  dataHome?: string;
  httpPort?: number;
}

/** A host that the spec no longer has, as it was when that happened. */
export type Departure = { replica: string; joined: boolean };

/** What rendering tells the hooks. Hosts are keyed by their pod's name. */
export interface Settings {
  password: string;
  digests: { common: string; users: string };
  hosts: Record<string, HostSettings>;
  departures: Record<string, Departure>;
  policies: Record<string, Policy>;
  /** For a cluster that the spec no longer has. */
  defaultPolicy: Policy;
  /** The status fields that follow from the spec. */
  status: { taskID?: string; fqdns: string[]; pods: string[] } & Record<string, Json | undefined>;
}
