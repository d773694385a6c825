const PREFIX = 'clickhouse.altinity.com/';

export function label(name: string): string {
  return PREFIX + name;
}

/** Services send clients to the pods on which this label is `yes`. */
export const READY = label('ready');

/** Pod annotations that a drain sets: why the host stops, and since when. */
export const DRAINING = 'keelson.dev/draining';
export const DRAINING_SINCE = 'keelson.dev/draining-since';
