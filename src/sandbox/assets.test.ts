import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cacheFolder, findProgram } from './assets.ts';
import { scratchFolder } from './process.ts';

/** Stands in for micromamba: its `etcd` holds the arguments that it was given. */
const INSTALLER = '#!/bin/sh\n/bin/mkdir -p "$5/bin" && echo "$@" > "$5/bin/etcd"\n';

/** A machine with no programs, and a local server for micromamba's release. */
async function bareMachine(served = INSTALLER, published = served) {
  const { path, remove } = scratchFolder();
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    response.end(
      url.endsWith('.sha256') ? `${createHash('sha256').update(published).digest('hex')}\n` : served,
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    return remove();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { path, requests, env: { PATH: '', XDG_CACHE_HOME: path, KEELSON_MICROMAMBA_URL: url } };
}

test('a machine with no conda client gets micromamba, and then the programs, once', async () => {
  const { env, requests } = await bareMachine();
  const etcd = await findProgram('etcd', { env });
  expect(readFileSync(etcd, 'utf8')).toContain('conda-forge kubernetes-server=1.34');
  expect(await findProgram('etcd', { env, onFetch: () => expect.unreachable() })).toBe(etcd);
  expect(requests).toHaveLength(2);
});

test('a micromamba that does not match its checksum is neither kept nor run', async () => {
  const { env } = await bareMachine(INSTALLER, 'something else');
  await expect(findProgram('etcd', { env })).rejects.toThrow('does not match its checksum');
  expect(readdirSync(cacheFolder(env))).toEqual([]);
});

test('an install that fails leaves nothing to be mistaken for a whole one', async () => {
  const { env } = await bareMachine(`${INSTALLER}echo 'no such package' >&2; exit 1`);
  await expect(findProgram('etcd', { env })).rejects.toThrow(/KUBEBUILDER_ASSETS.*no such package/s);
  expect(readdirSync(cacheFolder(env))).toEqual(['micromamba']);
});

test('of several installs at once, one is kept and all get it', async () => {
  const { env, path } = await bareMachine();
  // Under another name for the same folder, each install knows as little of the others as another process.
  const found = await Promise.all(
    ['a', 'b', 'c', 'd'].map((alias) => {
      symlinkSync('.', join(path, alias));
      return findProgram('etcd', { env: { ...env, XDG_CACHE_HOME: join(path, alias) } });
    }),
  );
  expect(new Set(found.map((etcd) => readFileSync(etcd, 'utf8'))).size).toBe(1);
  expect(readdirSync(cacheFolder(env)).filter((name) => name.includes('.'))).toHaveLength(1);
});

test("the machine's own programs are used unless a version is asked for", async () => {
  const { env, path } = await bareMachine();
  const own = { ...env, KUBEBUILDER_ASSETS: join(path, 'assets') };
  mkdirSync(own.KUBEBUILDER_ASSETS);
  writeFileSync(join(own.KUBEBUILDER_ASSETS, 'etcd'), '');
  expect(await findProgram('etcd', { env: own })).toBe(join(own.KUBEBUILDER_ASSETS, 'etcd'));
  const fetched = await findProgram('etcd', { env: { ...own, KEELSON_KUBERNETES_VERSION: '1.29' } });
  expect(readFileSync(fetched, 'utf8')).toContain('kubernetes-server=1.29');
});
