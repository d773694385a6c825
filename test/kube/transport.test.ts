import { kinds } from '../../src/kube/kinds.ts';
import { test } from './link.ts';

test.concurrent('a throttled write is sent again, and checked again before it is', async ({
  linked,
  expect,
}) => {
  const { bed, link, client } = linked;
  link.intercept = (path, response) => {
    if (link.requests.length > 1) return path;
    response.writeHead(429, { 'retry-after': '1' }).end('Too many requests');
  };
  let checks = 0;
  const api = client({ beforeWrite: () => checks++ });
  const metadata = { namespace: bed.namespace, name: 'a' };
  await api.create(kinds.ConfigMap, { apiVersion: 'v1', kind: 'ConfigMap', metadata });
  expect(await bed.find('ConfigMap/a')).toBeDefined();
  expect([link.requests.length, checks]).toEqual([2, 2]);
});

test.concurrent('a refused token is renewed once, for all the requests that met the refusal', async ({
  linked,
  expect,
}) => {
  const { bed, client } = linked;
  const asked: (boolean | undefined)[] = [];
  const credentials = async (refused?: boolean) => {
    const current = await bed.connection.credentials();
    return asked.push(refused) === 1 ? { ...current, headers: { authorization: 'Bearer expired' } } : current;
  };
  const api = client({}, { credentials });
  const requests = Array.from({ length: 10 }, () => api.get(kinds.Namespace, { name: bed.namespace }));
  expect(await Promise.all(requests)).not.toContain(undefined);
  expect(asked).toEqual([false, true]);
});

test.concurrent('a token that stays bad is an error, and so is an answer that is not JSON', async ({
  linked,
  expect,
}) => {
  const { link, client } = linked;
  const credentials = async () => ({ headers: { authorization: 'Bearer expired' }, tls: {} });
  const api = client({}, { credentials });
  await expect(api.list(kinds.Pod)).rejects.toMatchObject({ code: 401, reason: 'Unauthorized' });
  expect(link.requests).toHaveLength(2);

  link.intercept = (_, response) => void response.writeHead(502).end('Bad Gateway\n');
  await expect(api.list(kinds.Pod)).rejects.toMatchObject({ code: 502, message: 'Bad Gateway' });
});

test.concurrent('a closed client sends nothing, even if it was still getting its credentials', async ({
  linked,
  expect,
}) => {
  const { bed, link, client } = linked;
  const api = client();
  const listing = api.list(kinds.Pod, { namespace: bed.namespace });
  await Promise.all([expect(listing).rejects.toThrow('closed'), api.close()]);
  expect(link.requests).toEqual([]);
});
