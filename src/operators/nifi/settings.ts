import type { Tenancy } from './tenants/register.ts';
import type { Access } from './wiring.ts';

export interface NodeSettings {
  clustered: boolean;
  /** The folders that hold its queued FlowFiles. */
  queueFolders: string[];
  /** Where its next pod mounts each claim, by the claim's name. */
  claims: Record<string, string>;
  /** The names of its other volumes. */
  external: string[];
}

/** What the hooks and the status need from a cluster's spec. */
export interface Settings {
  access: Access;
  /** By id; only the nodes in the spec. */
  nodes: Record<string, NodeSettings>;
  /** The address that each node reports to the others, by id; also for those that are leaving. */
  addresses: Record<string, string | undefined>;
  founders: string[];
  offloadPatienceMs: number;
  threads: { maxTimerDrivenThreadCount?: number; maxEventDrivenThreadCount?: number };
  metricsPort: number | undefined;
  tenancy: Tenancy | undefined;
}
