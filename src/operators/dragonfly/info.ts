/** What a server says of itself. */
export interface Info {
  role: 'master' | 'replica';
  /** A master's own replication id, which is new at each start, or the one that a replica follows. */
  id: string;
  /** When the process started, in epoch seconds. */
  startedAt: number;
  keys: number;
  /** It reads a snapshot, from disk or from its master, and refuses most commands meanwhile. */
  loading: boolean;
  /** The address that a replica follows. */
  masterHost?: string;
  /** A replica's connection is open. It stays so for minutes when the master's node is lost. */
  linked: boolean;
  /** How far a replica has got. Dragonfly reports it only after a full sync. */
  offset?: number;
}

export const SECTIONS = ['server', 'persistence', 'keyspace', 'replication'];

export function parseInfo(text: string, nowMs: number): Info {
  const fields = new Map([...text.matchAll(/^(\w+):(.*)$/gm)].map(([, key, value]) => [key, value]));
  const offset = fields.get('slave_repl_offset');
  const syncing = fields.get('master_sync_in_progress') === '1';
  return {
    role: fields.get('role') === 'master' ? 'master' : 'replica',
    id: fields.get('master_replid') ?? '',
    startedAt: Math.floor(nowMs / 1000) - Number(fields.get('uptime_in_seconds')),
    keys: [...text.matchAll(/^db\d+:keys=(\d+)/gm)].reduce((sum, [, keys]) => sum + Number(keys), 0),
    loading: syncing || fields.get('loading') === '1',
    masterHost: fields.get('master_host'),
    linked: fields.get('master_link_status') === 'up',
    offset: offset === undefined || syncing ? undefined : Number(offset),
  };
}

/** Whether a replica has all of this master's data and is receiving its writes. */
export function follows(replica: Info | undefined, master: Info | undefined): boolean {
  return (
    replica?.role === 'replica' &&
    replica.id === master?.id &&
    replica.linked &&
    !replica.loading &&
    replica.offset !== undefined
  );
}
