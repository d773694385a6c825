import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { kindOf, type Operator } from '../engine/operator.ts';
import { Cache } from '../kube/cache.ts';
import type { Client, ListOptions } from '../kube/client.ts';
import { messageOf } from '../kube/errors.ts';
import { keyOf } from '../kube/object.ts';
import type { Found } from './targets.ts';
import { complain } from './terminal.ts';

const GATHER_MS = 100;

/** Yields all the resources at once, and again after each burst of changes, for ever. */
export async function* follow(
  client: Client,
  watches: { operator: Operator; scope: ListOptions }[],
): AsyncGenerator<Found[]> {
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  let wake = (): void => {};
  let lastError = '';
  const caches = watches.map(({ operator, scope: { namespace, labelSelector, fieldSelector } }) => {
    const cache = new Cache(client, kindOf(operator.api), {
      namespaces: namespace ? [namespace] : undefined,
      labelSelector,
      fieldSelector,
      signal: ended.signal,
      onChange() {
        lastError = '';
        wake();
      },
      onError(error) {
        if (messageOf(error) !== lastError) complain('warning', `trying again after: ${messageOf(error)}`);
        lastError = messageOf(error);
      },
    });
    return { operator, cache };
  });
  try {
    await Promise.all(caches.map(({ cache }) => cache.synced));
    for (;;) {
      const changed = Promise.withResolvers<void>();
      wake = changed.resolve;
      yield caches.flatMap(({ operator, cache }) =>
        cache
          .list()
          .sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1))
          .map((resource) => ({ operator, resource })),
      );
      await changed.promise;
      await sleep(GATHER_MS);
    }
  } finally {
    ended.abort();
  }
}
