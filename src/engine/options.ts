import type { Logger } from 'pino';
import type { Connection } from '../kube/connection.ts';
import type { Request } from '../kube/transport.ts';
import type { Inputs } from './inputs.ts';
import type { Operator, Resource } from './operator.ts';

/** What the administrator decides, and `run`, `plan` and `render` must agree on. */
export interface Environment {
  options?: Inputs['options'];
  operatorPods?: Inputs['operatorPods'];
  /** Namespaces whose Secrets, ConfigMaps and templates any resource may refer to. */
  sharedNamespaces?: string[];
}

export interface EngineOptions extends Environment {
  operators: Operator[];
  connection: Connection;
  log: Logger;
  /** All when absent. */
  namespaces?: string[];
  /** Runs only the resources that match this label selector. */
  shard?: string;
  userAgent?: string;
  /** Called just before each write, and with no request before each hook. Throwing prevents it. */
  guard?(request?: Request): void;
  onEvent?(event: EngineEvent): void;
  timing?: Partial<Timing>;
}

export interface Timing {
  /** How long a wait may last, with no progress, before it is reported as `Stalled`. */
  stallAfterMs: number;
  /** How long an outdated member may be down before it is replaced without waiting for the others. */
  brokenAfterMs: number;
}

/** What happens inside the engine, for metrics. */
export type EngineEvent = { operator: Operator } & (
  | { type: 'queued'; depth: number }
  | { type: 'started'; depth: number; waitedMs: number }
  | { type: 'passed'; result: 'success' | 'requeue' | 'error'; tookMs: number }
  /** `kind` is the plural, and `verb` the HTTP method. */
  | { type: 'wrote'; kind: string; verb: string }
  /** After each pass. `stalled` is the reason, if there is one. */
  | { type: 'state'; resource: Resource; ready: boolean; stalled?: string }
  | { type: 'gone'; key: string }
  /** A group had no leader for this long, and has one again. */
  | { type: 'failover'; tookMs: number }
);
