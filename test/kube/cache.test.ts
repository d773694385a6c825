import { Cache } from '../../src/kube/cache.ts';
import { defineKind, kinds } from '../../src/kube/kinds.ts';
import { installCrds } from '../../src/sandbox/crds.ts';
import { configMap } from '../sandbox/fixtures.ts';
import { test } from './link.ts';

const value = (name: string, v: string) => configMap(name, { v });

test.concurrent('a long list comes in pages, and starts over if its later pages expire', async ({
  linked,
  expect,
}) => {
  const { bed, link, watch } = linked;
  await bed.apply([...'abcde'].map((name) => value(name, '1')));
  let expired = false;
  link.intercept = (path, response) => {
    if (expired || !path.includes('continue=')) return path.replace(/limit=\d+/, 'limit=2');
    expired = true;
    response.writeHead(410).end('the continue token is too old');
  };
  const { changes, errors } = await watch();
  expect(changes).toEqual(['+a', '+b', '+c', '+d', '+e']);
  expect(link.lists()).toHaveLength(2 + 3);
  expect(errors).toEqual([]);
});

test.concurrent('a broken watch resumes where it was, with no new list', async ({ linked, expect }) => {
  const { bed, link, watch } = linked;
  const { changes } = await watch();
  await bed.apply(value('a', '1'));
  await bed.eventually(() => changes.length === 1);
  link.silence();
  await bed.apply([value('a', '2'), value('b', '1')]);
  await bed.delete('ConfigMap/a');
  link.cut();
  await bed.eventually(() => expect(changes).toEqual(['+a', '~a', '+b', '-a']));
  expect(link.lists()).toHaveLength(1);
});

test.concurrent('a watch that goes silent is given up and opened again', async ({ linked, expect }) => {
  const { bed, link, watch } = linked;
  const { values } = await watch({ watchSilenceMs: 1000 });
  await bed.eventually(() => link.watching() && link.silence());
  await bed.apply(value('a', '1'));
  await bed.eventually(() => expect(values()).toEqual({ a: '1' }));
});

test.concurrent('a watch that is too far behind lists again, and reports only what differs', async ({
  linked,
  expect,
}) => {
  const { bed, link, watch } = linked;
  await bed.apply([value('changed', '1'), value('deleted', '1'), value('same', '1')]);
  const { changes, errors } = await watch();
  await bed.eventually(() => link.watching() && link.silence());
  await bed.apply([value('changed', '2'), value('new', '1')]);
  await bed.delete('ConfigMap/deleted');
  link.expire();
  await bed.eventually(() => expect(changes.slice(3)).toEqual(['~changed', '+new', '-deleted']));
  expect(link.lists()).toHaveLength(2);
  expect(errors).toEqual([]);
});

test.concurrent('its own writes show at once, and a lagging watch does not undo them', async ({
  linked,
  expect,
}) => {
  const { bed, link, watch } = linked;
  const { cache, changes, values } = await watch();
  const resume = await bed.eventually(() => link.watching() && link.silence());
  await bed.apply(value('a', 'theirs'));
  cache.put(await bed.apply(value('a', 'ours')));
  const brief = await bed.apply(value('b', 'ours'));
  cache.put(brief);
  await bed.delete(brief);
  cache.drop(brief);
  expect(values()).toEqual({ a: 'ours' });

  await bed.apply(value('b', 'theirs'));
  resume();
  await bed.eventually(() => expect(values()).toEqual({ a: 'ours', b: 'theirs' }));
  expect(changes).toEqual(['+b']);
});

test.concurrent('a late answer to its own write does not bring back what was deleted since', async ({
  linked,
  expect,
}) => {
  const { bed, watch } = linked;
  const { cache, changes, values } = await watch();
  const answer = await bed.apply(value('a', '1'));
  await bed.delete(answer);
  await bed.eventually(() => expect(changes).toEqual(['+a', '-a']));
  cache.put(answer);
  expect(values()).toEqual({});
});

test.concurrent('a list that began before its own write does not undo it', async ({ linked, expect }) => {
  const { bed, link, watch } = linked;
  await bed.apply([value('a', '1'), value('b', '1')]);
  const { cache, changes, values } = await watch();
  let listings = 0;
  const laterPage = new Promise<() => void>((reached) => {
    link.intercept = (path, response) => {
      if (path.includes('watch=')) return path;
      if (++listings !== 2) return path.replace(/limit=\d+/, 'limit=1');
      // The client asks for this page again, and gets it as of the first page.
      reached(() => response.writeHead(429).end());
    };
  });
  await bed.eventually(link.watching);
  link.expire();
  const release = await laterPage;
  cache.put(await bed.apply(value('b', 'ours')));
  cache.put(await bed.apply(value('c', 'ours')));
  release();
  await bed.apply(value('d', '1'));
  await bed.eventually(() => expect(values()).toEqual({ a: '1', b: 'ours', c: 'ours', d: '1' }));
  expect(changes).toEqual(['+a', '+b', '+d']);
});

test.concurrent('it follows a selector, keeps what `trim` leaves, and finds objects by index', async ({
  linked,
  expect,
}) => {
  const { bed, watch } = linked;
  const { cache, changes } = await watch({
    labelSelector: 'owner',
    trim: (object) => ({ ...object, data: undefined }),
    index: ({ metadata }) => metadata.labels?.owner,
  });
  const own = (owner: string | null) => bed.patch('ConfigMap/a', { metadata: { labels: { owner } } });
  await bed.apply(value('a', '1'));
  await own('x');
  await own('y');
  await bed.eventually(() => expect(cache.indexed('y')).toMatchObject([{ data: undefined }]));
  expect(cache.indexed('x')).toEqual([]);
  await own(null);
  await bed.eventually(() => expect(changes).toEqual(['+a', '~a', '-a']));
  expect(cache.indexed('y')).toEqual([]);
});

test.concurrent('a kind that is not served yet is picked up once its CRD is installed', async ({
  linked,
  expect,
  signal,
}) => {
  const { bed } = linked;
  const group = `${bed.namespace}.example.com`;
  const late = defineKind(`${group}/v1`, 'Latecomer', 'latecomers');
  const stop = new AbortController();
  const cache = new Cache(bed.client, late, { signal: AbortSignal.any([signal, stop.signal]) });
  await cache.synced;
  expect(cache.served).toBe(false);
  const { apiVersion, kind } = kinds.CustomResourceDefinition;
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
  ];
  const spec = { group, scope: 'Namespaced', names: { kind: late.kind, plural: late.plural }, versions };
  await installCrds(bed.client, [{ apiVersion, kind, metadata: { name: `${late.plural}.${group}` }, spec }]);
  await bed.eventually(() =>
    bed.apply({ apiVersion: late.apiVersion, kind: late.kind, metadata: { name: 'a' } }),
  );
  await bed.eventually(() => expect(cache.list()).toHaveLength(1));
  expect(cache.served).toBe(true);
  stop.abort();
});
