/** The label that gives a resource to a shard. */
export const SHARD_LABEL = 'keelson.dev/shard';

/** The process with no shard takes the resources with no label, so that no two processes share one. */
export function shardSelector(shard: string | undefined): string {
  return shard ? `${SHARD_LABEL}=${shard}` : `!${SHARD_LABEL}`;
}

/** Names a shard's Lease and Deployment. */
export function shardName(name: string, shard: string | undefined): string {
  return shard ? `${name}-${shard}` : name;
}
