import type { Connections } from './connections.ts';
import type { Fights } from './fights.ts';
import type { Refusals } from './refusals.ts';

/** What one process knows of a resource between passes. Losing it costs only time. */
export interface Memory {
  uid: string | undefined;
  /** Passes in a row that failed, or found their view out of date. */
  failures: number;
  /** Passes in a row that asked for the next at once. */
  run: number;
  /** The errors of the last pass, which are not logged again. */
  logged?: Set<string>;
  waiting?: { on: string; since: number };
  fights?: Fights;
  refusals?: Refusals;
  connections?: Connections;
  /** By pod UID. */
  downSince?: Map<string, number>;
  /** By group: who led it last, and since when nobody has. */
  leaders?: Map<string, { name: string; lostAt?: number }>;
  probe?: NodeJS.Timeout;
}

export function release(memory: Memory): void {
  clearTimeout(memory.probe);
  memory.probe = undefined;
  memory.connections?.retain([]);
}
