import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from './backoff.ts';
import type { Client, ListOptions, Page } from './client.ts';
import { hasCode } from './errors.ts';
import type { Kind } from './kinds.ts';
import type { KubeObject } from './object.ts';

export interface Mirror<T> {
  /** Starts again from a listing, and resolves to the version to watch from. It may stop at any page. */
  reset(pages: AsyncIterable<Page<T>>): Promise<string>;
  changed(object: T): void;
  deleted(object: T): void;
  /** The cluster does not serve this kind, for now. */
  unserved(): void;
  /** A list or watch failed, and will be tried again. */
  failed(error: unknown): void;
}

const UNSERVED_RETRY_MS = 5000;
const SHORTEST_WATCH_MS = 1000;

/** Lists, then watches, and resumes or lists again after any failure, until `signal` aborts. */
export async function reflect<T extends KubeObject>(
  client: Client,
  kind: Kind<T>,
  options: ListOptions & { signal: AbortSignal },
  mirror: Mirror<T>,
): Promise<void> {
  const { signal } = options;
  let version: string | undefined;
  let failures = 0;
  while (!signal.aborted) {
    const started = Date.now();
    let pauseMs = 0;
    try {
      version ??= await mirror.reset(client.pages(kind, options));
      for await (const { type, object } of client.watch(kind, version, options)) {
        version = object.metadata.resourceVersion;
        failures = 0;
        if (type === 'DELETED') mirror.deleted(object);
        else if (type !== 'BOOKMARK') mirror.changed(object);
      }
      pauseMs = SHORTEST_WATCH_MS - (Date.now() - started);
    } catch (error) {
      if (signal.aborted) return;
      // 504 is the answer to a version from the future, as after a restore of etcd.
      if (hasCode(error, 404, 410, 504)) version = undefined;
      if (hasCode(error, 404)) mirror.unserved();
      else if (!hasCode(error, 410)) mirror.failed(error);
      if (Date.now() - started > 60_000) failures = 0;
      pauseMs = hasCode(error, 404) ? UNSERVED_RETRY_MS : backoff(++failures, 100, 5000);
    }
    if (pauseMs > 0) await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
