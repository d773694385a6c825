import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type TestContext, test } from 'vitest';
import { loadConnection } from '../../src/kube/kubeconfig.ts';
import { User } from '../../src/testing/user.ts';
import { CLI, run } from '../support/cli.ts';
import { eventually } from '../support/index.ts';
import { pod } from './fixtures.ts';

function proc(pid: string, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function descendantsOf(parent: string): string[] {
  const children = readdirSync('/proc').filter((pid) => proc(pid, 'status').includes(`\nPPid:\t${parent}\n`));
  return children.flatMap((pid) => [pid, ...descendantsOf(pid)]);
}

/** Starts `keelson sandbox` with a pod that runs a real process. */
async function startSandbox({ onTestFinished }: TestContext) {
  const folder = mkdtempSync(join(tmpdir(), 'sandbox-test-'));
  const child = spawn(process.execPath, [CLI, 'sandbox', '--pod', 'app=sleep 1000; true'], {
    env: { ...process.env, TMPDIR: folder },
  });
  onTestFinished(() => {
    child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  const stderr = text(child.stderr);
  const exited = once(child, 'exit');
  const [line] = await Promise.race([
    once(child.stdout, 'data'),
    stderr.then((said) => Promise.reject(said)),
  ]);
  const kubeconfig = /^export KUBECONFIG='(.*)'\n$/.exec(String(line))![1]!;
  const user = new User(await loadConnection({ kubeconfig }));
  await user.apply(pod('a'));
  const crds = (await user.list('CustomResourceDefinition')).map(({ metadata }) => metadata.name);
  await user.close();
  const named = (name: string) =>
    descendantsOf(`${child.pid}`).find((pid) => proc(pid, 'comm') === `${name}\n`);
  await eventually(() => named('sleep') ?? false);
  const processes = descendantsOf(`${child.pid}`);
  const left = () => [...processes.filter((pid) => proc(pid, 'cmdline')), ...readdirSync(folder)];
  return { child, exited, stderr, kubeconfig, crds, named, left };
}

test.concurrent('the sandbox serves the CRDs, and Ctrl-C leaves nothing behind', async (context) => {
  const { child, exited, kubeconfig, crds, left } = await startSandbox(context);
  context.expect(crds).toContain('dragonflies.dragonflydb.io');
  context.expect(left().length).toBeGreaterThan(4);
  child.kill('SIGINT');
  context.expect(await exited).toEqual([0, null]);
  context.expect(existsSync(kubeconfig)).toBe(false);
  await eventually(() => context.expect(left()).toEqual([]));
});

test.concurrent('a sandbox that is killed outright leaves nothing behind', async (context) => {
  const { child, left } = await startSandbox(context);
  child.kill('SIGKILL');
  await eventually(() => context.expect(left()).toEqual([]));
});

test.concurrent('a sandbox whose etcd dies says so and ends', async (context) => {
  const { exited, stderr, named, left } = await startSandbox(context);
  process.kill(Number(named('etcd')), 'SIGKILL');
  context.expect(await exited).toEqual([1, null]);
  context.expect(await stderr).toContain('error: etcd exited with status 137');
  await eventually(() => context.expect(left()).toEqual([]));
});

test.concurrent('a bad flag or version is refused with the remedy', async ({ expect }) => {
  const flag = await run(process.execPath, [CLI, 'sandbox', '--pod', 'app']);
  expect(flag).toMatchObject({ code: 1, stderr: expect.stringContaining('IMAGE=COMMAND') });
  const version = await run(process.execPath, [CLI, 'sandbox'], {
    env: { KEELSON_KUBERNETES_VERSION: '1.2' },
  });
  expect(version).toMatchObject({ code: 1, stderr: expect.stringContaining('Set it to one of 1.29') });
});
